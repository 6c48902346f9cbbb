models:
  - name: item_statistics
    description: "A row per item of a published run and additive statistic, for the metrics that are not means."
    columns:
      - {name: run_id, description: "{{ doc('run_id') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: item_id, description: "{{ doc('item_id') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: key, description: "What is counted, such as the true positives of one class."}
      - {name: value, description: "The item's count."}
      - {name: n_trials, description: "{{ doc('n_trials') }}"}
      - {name: cluster, description: "{{ doc('cluster') }}"}
      - {name: slices, description: "{{ doc('slices') }}"}
      - {name: item_hash, description: "{{ doc('item_hash') }}"}
