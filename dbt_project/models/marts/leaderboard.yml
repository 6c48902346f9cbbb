models:
  - name: leaderboard
    description: "A row per system in a task or suite, on the primary metric."
    data_tests:
      - has_key: {name: leaderboard_has_its_key, arguments: {columns: [scope, name, system]}}
    columns:
      - {name: scope, description: "{{ doc('scope') }}"}
      - {name: name, description: "{{ doc('name') }}"}
      - {name: rank, description: "1 is best. NULL for an ablation or a run that is not comparable."}
      - {name: rank_best, description: "{{ doc('rank_best') }}"}
      - {name: rank_worst, description: "{{ doc('rank_worst') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: coverage, description: "{{ doc('coverage') }}"}
      - {name: unresolved_share, description: "The share of trials that no stage of the judge settled, and that count as wrong."}
      - {name: cost_usd, description: "{{ doc('axis_cost_usd') }}"}
      - {name: latency_s, description: "{{ doc('axis_latency_s') }}"}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
