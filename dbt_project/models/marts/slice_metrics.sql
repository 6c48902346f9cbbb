with estimates as (
    select * from {{ ref('int_slice_estimates') }}
)

select
    runs.system,
    runs.task,
    slice_key,
    slice_value,
    metric,
    estimates.value,
    estimates.ci_low,
    estimates.ci_high,
    estimates.ci_method,
    estimates.n_items,
    estimates.n_trials,
    estimates.n_clusters,
    -- `score` counts every assigned trial. Any other metric covers the trials that have a value.
    if(metric = 'score', tallies.coverage, estimates.n_trials / tallies.n_trials) as coverage,
    runs.is_comparable,
    metrics.is_primary,
    metrics.is_rate,
    metrics.higher_is_better,
    metrics.signature,
    runs.run_id
from estimates
join {{ ref('stg_published_runs') }} as runs using (judged_key)
join {{ ref('stg_run_metrics') }} as metrics using (judged_key, metric)
join {{ ref('int_slice_tallies') }} as tallies using (judged_key, slice_key, slice_value)
