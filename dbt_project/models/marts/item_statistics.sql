{{ config(materialized='view') }}

select run_id, system, task, item_id, metric, key, value, n_trials, cluster, slices::json as slices, item_hash
from {{ source('files', 'item_statistics') }}
