select
    system, task, old_version, new_version, old_score, new_score, delta, ci_low, ci_high, n_trials, n_gained, n_lost
from {{ source('landing', 'bridges') }}
