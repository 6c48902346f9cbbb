{{ config(materialized='view') }}

select
    run_id, system, task, item_id, trial, status, score, judge, judge_version, stage, extracted, reason, is_unsure,
    judge_score, strict_score, recovered_score, contains_reference, second_opinion, second_answer, is_disputed,
    failure_class, failure_cause, labelled_by, corrected_reference,
    is_truncated, confidence,
    input_tokens, cached_tokens, output_tokens, reasoning_tokens, api_calls, retries, tool_calls,
    latency_s, queue_s, is_cache_hit, cost_usd, cost_origin,
    split, cluster, slices::json as slices, item_hash, reference_hash, prompt_hash
from {{ source('files', 'trials') }}
