select
    run_id,
    judged_key,
    system,
    task,
    primary_metric,
    n_trials,
    is_comparable,
    is_comparable and not is_ablation as is_ranked
from {{ source('landing', 'runs') }}
where state = 'published'
