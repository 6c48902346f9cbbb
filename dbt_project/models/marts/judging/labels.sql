select
    label_id, task, item_id, output_hash, verdict, cause, corrected_reference, note, author, is_audit, labelled_at
from {{ source('landing', 'stored_labels') }}
