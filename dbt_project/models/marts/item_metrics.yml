models:
  - name: item_metrics
    description: "A row per item of a published run and metric that is a mean, with the item's trials averaged."
    columns:
      - {name: run_id, description: "{{ doc('run_id') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: item_id, description: "{{ doc('item_id') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: total, description: "The item's part in the metric's numerator."}
      - {name: weight, description: "The item's part in the denominator: 1, or the length of a pooled list."}
      - {name: n_trials, description: "{{ doc('n_trials') }}"}
      - {name: cluster, description: "{{ doc('cluster') }}"}
      - {name: slices, description: "{{ doc('slices') }}"}
      - {name: item_hash, description: "{{ doc('item_hash') }}"}
