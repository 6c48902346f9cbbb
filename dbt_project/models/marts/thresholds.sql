select system, task, label, threshold, rule, is_frozen, validation_precision, validation_recall, validation_items, run_id
from {{ source('landing', 'thresholds') }}
