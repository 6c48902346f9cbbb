models:
  - name: int_scope_points
    description: "A row per system in a task or suite, with its quality, cost and latency."
    columns:
      - {name: scope, description: "{{ doc('scope') }}"}
      - {name: name, description: "{{ doc('name') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: coverage, description: "{{ doc('coverage') }}"}
      - {name: is_ranked, description: "Whether the run is comparable and no ablation."}
      - {name: cost_usd, description: "{{ doc('axis_cost_usd') }}"}
      - {name: latency_s, description: "{{ doc('axis_latency_s') }}"}
      - {name: unresolved_share, description: "The share of trials that no stage of the judge settled, and that count as wrong."}
      - {name: merit, description: "The value, signed so that higher is better."}
