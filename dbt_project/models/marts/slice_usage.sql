select runs.run_id, runs.system, runs.task, usage.* exclude (judged_key)
from {{ ref('int_slice_usage') }} as usage
join {{ ref('stg_published_runs') }} as runs using (judged_key)
