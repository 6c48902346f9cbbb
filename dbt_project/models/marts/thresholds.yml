models:
  - name: thresholds
    description: "A row per system, task and class that has a decision threshold."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: label, description: "The class."}
      - {name: threshold, description: "The class is predicted where its probability is at least this."}
      - {name: rule, description: "How it was chosen, and on which split."}
      - {name: is_frozen, description: "Whether the lock or the config holds it, so that new runs of the system cannot move it."}
      - {name: validation_precision, description: "Its precision on the split that chose it."}
      - {name: validation_recall, description: "Its recall on that split."}
      - {name: validation_items, description: "The items in that split."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
