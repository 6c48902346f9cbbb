models:
  - name: check_results
    description: "A row per check and subject. It also shows quarantined runs."
    columns:
      - {name: check_name, description: "The check."}
      - {name: subject, description: "The run, suite, gate or task that was checked."}
      - {name: passed, description: "Whether it passed."}
      - {name: detail, description: "What was found."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
