models:
  - name: int_pair_effects
    description: "A row per pair, slice and metric. A pair is worked out once, and kept while its key is wanted."
    columns:
      - {name: pair_key, description: "A hash of all that the pair's rows depend on."}
      - {name: slice_key, description: "{{ doc('pair_slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: is_primary, description: "{{ doc('is_primary_metric') }}"}
      - {name: baseline_value, description: "{{ doc('baseline_value') }}"}
      - {name: candidate_value, description: "{{ doc('candidate_value') }}"}
      - {name: delta, description: "{{ doc('delta') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: p_value, description: "{{ doc('p_value') }}"}
      - {name: p_adjusted, description: "{{ doc('p_adjusted') }}"}
      - {name: is_alarm, description: "{{ doc('is_alarm') }}"}
      - {name: min_detectable_effect, description: "{{ doc('min_detectable_effect') }}"}
      - {name: n_pairs, description: "{{ doc('n_pairs') }}"}
      - {name: n_baseline_only, description: "{{ doc('n_baseline_only') }}"}
      - {name: n_candidate_only, description: "{{ doc('n_candidate_only') }}"}
      - {name: n_other_question, description: "{{ doc('n_other_question') }}"}
      - {name: n_gains, description: "{{ doc('n_gains') }}"}
      - {name: n_losses, description: "{{ doc('n_losses') }}"}
      - {name: n_clusters, description: "{{ doc('n_clusters') }}"}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
      - {name: caveats, description: "{{ doc('caveats') }}"}
