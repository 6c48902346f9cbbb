select
    run_id, system, model, revision, step, task, capability, harness, harness_version, task_version, state, reason,
    basis, is_comparable, is_ablation, judge, judge_version, score_from, primary_metric, cluster_by,
    n_items, n_assigned_items, n_trials, trials_per_item, coverage, items_hash, prompts_hash,
    settings::json as settings, source, format, arrival, logged_at, ingested_at, rows_key, judged_key
from {{ source('landing', 'runs') }}
