models:
  - name: corrected_scores
    description: "A row per audited system and task: the judge's score, corrected for its errors on the random audit sample."
    data_tests:
      - has_key: {name: corrected_scores_has_its_key, arguments: {columns: [system, task]}}
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: judge_score, description: "The judge's score, before any label."}
      - {name: corrected_score, description: "The score that people would give, by prediction-powered inference."}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_audited, description: "The run's labelled trials in the audit sample."}
