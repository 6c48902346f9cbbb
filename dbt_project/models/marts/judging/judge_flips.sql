{{ config(materialized='view') }}

select
    system, task, old_version, new_version, item_id, trial, old_score, new_score
from {{ source('files', 'flips') }}
