select system, task, slice_key, slice_value, metric, value, ci_low, ci_high, ci_method, component, n_votes, note
from {{ source('files', 'ratings') }}
