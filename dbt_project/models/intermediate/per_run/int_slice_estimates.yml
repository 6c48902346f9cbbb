models:
  - name: int_slice_estimates
    description: "A row per run, slice and metric that is a mean, with its interval."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: n_trials, description: "{{ doc('n_trials') }}"}
      - {name: n_clusters, description: "{{ doc('n_clusters') }}"}
