select system, task, label, predicted, n_items, run_id
from {{ source('files', 'metric_details') }}
where mart = 'confusions'
