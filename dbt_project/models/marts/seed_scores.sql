select system, task, label as seed, value as score, n_items::bigint as n_items, run_id
from {{ source('files', 'metric_details') }}
where mart = 'seed_scores'
