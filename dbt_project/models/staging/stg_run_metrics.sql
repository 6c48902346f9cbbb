select
    runs.judged_key,
    metrics.name as metric,
    metrics.name = runs.primary_metric as is_primary,
    metrics.is_rate,
    metrics.higher_is_better,
    metrics.is_mean,
    metrics.signature
from {{ source('landing', 'run_metrics') }} as metrics
join {{ ref('stg_published_runs') }} as runs using (run_id)
