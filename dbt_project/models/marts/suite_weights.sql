select suite, suite_version, is_frozen, task, slice_key, slice_value, weight
from {{ source('landing', 'suite_members') }}
