{{ config(materialized='view') }}

select task, item_id, input, reference, choices::json as choices, answer_type, split, tags::json as tags
from {{ source('files', 'dataset_items') }}
