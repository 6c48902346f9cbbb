select check_name, subject, passed, detail, run_id
from {{ source('landing', 'check_results') }}
