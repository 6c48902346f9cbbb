models:
  - name: class_errors
    description: "A row per system, task, class and severity, with its hits and errors."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: label, description: "The class."}
      - {name: severity, description: "The items' `severity`, or `all`."}
      - {name: true_positives, description: "Items that have the class and were given it."}
      - {name: false_positives, description: "Items that were given the class and do not have it."}
      - {name: false_negatives, description: "Items that have the class and were not given it."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
