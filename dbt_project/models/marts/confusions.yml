models:
  - name: confusions
    description: "A row per system, task and occupied cell of the confusion matrix of a single-label task."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: label, description: "The true class."}
      - {name: predicted, description: "The predicted class, or `(no class)` where the output names no class."}
      - {name: n_items, description: "The items in the cell. An item's trials share its one count."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
