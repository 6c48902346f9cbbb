select system, task, label, severity, true_positives, false_positives, false_negatives, run_id
from {{ source('files', 'metric_details') }}
where mart = 'class_errors'
