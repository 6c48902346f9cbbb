select judged_key, slice_key, slice_value
from {{ ref('int_slice_tallies') }}
where n_distinct_trials <> n_trials or n_unsound_scores > 0
