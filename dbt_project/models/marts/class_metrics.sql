select system, task, label, metric, value, ci_low, ci_high, ci_method, support, prevalence, run_id
from {{ source('files', 'metric_details') }}
where mart = 'class_metrics'
