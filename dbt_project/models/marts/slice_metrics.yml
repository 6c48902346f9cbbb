models:
  - name: slice_metrics
    description: "A row per system, task, slice and metric, with its interval."
    data_tests:
      - has_key: {name: slice_metrics_has_its_key, arguments: {columns: [system, task, slice_key, slice_value, metric]}}
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: n_trials, description: "{{ doc('n_trials') }}"}
      - {name: n_clusters, description: "{{ doc('n_clusters') }}"}
      - {name: coverage, description: "For `score`, the share of assigned trials that are neither `infra` nor `missing`. Otherwise the share that have a value."}
      - {name: is_comparable, description: "{{ doc('is_comparable') }}"}
      - {name: is_primary, description: "Whether ranks, frontiers, suites and gates use this metric."}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
      - {name: signature, description: "The metric's settings. Values with different signatures are not the same measure."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
