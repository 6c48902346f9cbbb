models:
  - name: judge_costs
    description: "A row per task and judge model, over every reply that the project has received. No system's cost includes it."
    data_tests:
      - has_key: {name: judge_costs_has_its_key, arguments: {columns: [task, model]}}
    columns:
      - {name: task, description: "{{ doc('task') }}"}
      - {name: model, description: "The judge model's name."}
      - {name: n_calls, description: "Calls that were answered."}
      - {name: input_tokens, description: "Prompt tokens, as the endpoint counted them."}
      - {name: output_tokens, description: "Generated tokens, as the endpoint counted them."}
      - {name: cost_usd, description: "US dollars. NULL if the price of any call is unknown."}
