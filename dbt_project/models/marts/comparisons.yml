models:
  - name: comparisons
    description: "A row per pair of systems, slice and metric: each system against the gates' baselines and anchors, its preceding checkpoint, and `comparisons.baselines`."
    data_tests:
      - has_key: {name: comparisons_has_its_key, arguments: {columns: [baseline, candidate, scope, name, slice_key, slice_value, metric]}}
    columns:
      - {name: baseline, description: "{{ doc('baseline') }}"}
      - {name: candidate, description: "{{ doc('candidate') }}"}
      - {name: scope, description: "{{ doc('scope') }}"}
      - {name: name, description: "{{ doc('name') }}"}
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
      - {name: relations, description: "Why the baseline is there: any of `gate`, `anchor`, `previous` and `configured`."}
