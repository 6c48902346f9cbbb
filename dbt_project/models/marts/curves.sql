select system, task, curve, label, point, threshold, x, y, n_items, run_id
from {{ source('files', 'metric_details') }}
where mart = 'curves'
