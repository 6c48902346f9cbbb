models:
  - name: reported_metrics
    description: "A row per aggregate that a published run's log states, beside the same figure from its rows."
    columns:
      - {name: run_id, description: "{{ doc('run_id') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: reported_value, description: "The figure in the log, on the log's scale."}
      - {name: recomputed_value, description: "The figure from the rows, by the harness's own aggregation. NULL where that is unknown."}
      - {name: agrees, description: "Whether the two match. NULL where there is nothing to compare."}
      - {name: note, description: "How the figure was recomputed, or why it was not."}
