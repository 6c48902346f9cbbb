models:
  - name: int_macro_means
    description: "A row per run, rate and slice key: the mean over its slices, each counting the same."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
