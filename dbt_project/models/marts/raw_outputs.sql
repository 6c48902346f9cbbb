{{ config(materialized='view') }}

select
    runs.run_id, runs.system, runs.task, item_id, trial, input, output, reference, choices::json as choices,
    answer_type, score, status, confidence, finish_reason, error,
    input_tokens, cached_tokens, output_tokens, reasoning_tokens, api_calls, retries, tool_calls,
    latency_s, queue_s, is_cache_hit, cost_usd, split, created_at,
    tags::json as tags, metrics::json as metrics, details::json as details
from {{ source('files', 'logged_rows') }} as logged
join {{ ref('runs') }} as runs on runs.rows_key = logged.rows_key
where logged.is_logged and runs.state = 'published'
