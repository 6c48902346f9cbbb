models:
  - name: scores_by_step
    description: "A row per ranked checkpoint in a task or suite, on the primary metric. Each interval holds for its own step, not for the whole curve."
    data_tests:
      - has_key: {name: scores_by_step_has_its_key, arguments: {columns: [scope, name, system]}}
    columns:
      - {name: scope, description: "{{ doc('scope') }}"}
      - {name: name, description: "{{ doc('name') }}"}
      - {name: model, description: "The series that the checkpoint belongs to."}
      - {name: step, description: "The checkpoint's training step."}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: revision, description: "The model's revision. For a scheduled checkpoint, the digest of its weights."}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: coverage, description: "{{ doc('coverage') }}"}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
      - {name: is_latest, description: "Whether it is the last system to arrive at this model and step. A series' line runs through these."}
