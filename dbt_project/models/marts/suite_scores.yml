models:
  - name: suite_scores
    description: "A row per system, suite and aggregation. A system that lacks a member has none."
    data_tests:
      - has_key: {name: suite_scores_has_its_key, arguments: {columns: [system, suite, aggregation]}}
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: suite, description: "{{ doc('suite') }}"}
      - {name: suite_version, description: "{{ doc('suite_version') }}"}
      - {name: is_frozen, description: "{{ doc('is_frozen') }}"}
      - {name: aggregation, description: "`weighted` by the suite's weights, `micro` by the members' items, or `macro` with equal weights."}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: coverage, description: "{{ doc('coverage') }}"}
