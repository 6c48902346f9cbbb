select
    baseline, candidate, scope, name, slice_key, slice_value, metric, is_primary, baseline_value, candidate_value,
    delta, ci_low, ci_high, ci_method, p_value, p_adjusted, is_alarm, min_detectable_effect,
    n_pairs, n_baseline_only, n_candidate_only, n_other_question, n_gains, n_losses, n_clusters,
    is_rate, higher_is_better, caveats, relations
from {{ source('landing', 'comparison_pairs') }}
join {{ ref('int_pair_effects') }} using (pair_key)
