select
    system, task, failure_class, failure_cause, n_trials,
    n_trials / sum(n_trials) over (partition by system, task) as share
from {{ source('landing', 'failures') }}
