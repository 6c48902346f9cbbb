models:
  - name: suite_weights
    description: "A row per member of a suite."
    data_tests:
      - has_key: {name: suite_weights_has_its_key, arguments: {columns: [suite, task, slice_key, slice_value]}}
    columns:
      - {name: suite, description: "{{ doc('suite') }}"}
      - {name: suite_version, description: "{{ doc('suite_version') }}"}
      - {name: is_frozen, description: "{{ doc('is_frozen') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: weight, description: "The member's share of the suite. A suite's weights sum to one."}
