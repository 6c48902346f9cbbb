models:
  - name: slice_summaries
    description: "A row per system, task, slice key and metric: the macro mean over the key's slices, and the worst of them."
    data_tests:
      - has_key: {name: slice_summaries_has_its_key, arguments: {columns: [system, task, slice_key, metric]}}
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: n_slices, description: "The key's slices."}
      - {name: macro_mean, description: "The mean over the slices, each counting the same. Only for rates that are means."}
      - {name: macro_ci_low, description: "{{ doc('ci_low') }}"}
      - {name: macro_ci_high, description: "{{ doc('ci_high') }}"}
      - {name: worst_slice, description: "The slice with the worst value."}
      - {name: worst_value, description: "Its value. The worst of many slices is partly bad luck, and its interval does not allow for that."}
      - {name: worst_ci_low, description: "{{ doc('ci_low') }}"}
      - {name: worst_ci_high, description: "{{ doc('ci_high') }}"}
      - {name: worst_n_items, description: "{{ doc('n_items') }}"}
