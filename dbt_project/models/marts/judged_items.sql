{{ config(materialized='view') }}

select
    run_id, system, task, item_id, trial, status, score, judge, judge_version, stage, extracted, reason, is_unsure,
    is_truncated, confidence,
    input_tokens, cached_tokens, output_tokens, reasoning_tokens, api_calls, retries, tool_calls,
    latency_s, queue_s, is_cache_hit, cost_usd, cost_origin,
    split, cluster, slices::json as slices, item_hash, reference_hash, prompt_hash
from {{ source('files', 'trials') }}
