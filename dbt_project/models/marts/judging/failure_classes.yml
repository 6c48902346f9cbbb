models:
  - name: failure_classes
    description: "A row per system, task, class and cause of failure."
    data_tests:
      - has_key: {name: failure_classes_has_its_key, arguments: {columns: [system, task, failure_class, failure_cause]}}
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: failure_class, description: "{{ doc('failure_class') }}"}
      - {name: failure_cause, description: "The finer class that a model or a person gave, or `unrefined`."}
      - {name: n_trials, description: "The trials that failed in this way."}
      - {name: share, description: "Their share of the run's failures."}
