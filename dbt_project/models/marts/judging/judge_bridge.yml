models:
  - name: judge_bridge
    description: "A row per system, task and earlier judge version, over the trials that both versions judged against the same references."
    data_tests:
      - has_key: {name: judge_bridge_has_its_key, arguments: {columns: [system, task, old_version]}}
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: old_version, description: "A judge version that the run was published under before."}
      - {name: new_version, description: "The current judge version."}
      - {name: old_score, description: "The old judge's score, before any label."}
      - {name: new_score, description: "The current judge's score, before any label."}
      - {name: delta, description: "New less old."}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: n_trials, description: "{{ doc('n_trials') }}"}
      - {name: n_gained, description: "Trials whose score rose."}
      - {name: n_lost, description: "Trials whose score fell."}
