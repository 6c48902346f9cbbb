{{ config(materialized='view') }}

select
    run_id, system, task, item_id, metric, total / nullif(weight, 0) as value, total, weight, n_trials,
    cluster, slices::json as slices, item_hash
from {{ source('files', 'item_values') }}
