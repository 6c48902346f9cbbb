models:
  - name: seed_scores
    description: "A row per system, task and seed, for tasks that list `seed_sd` or `seed_variance`."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: seed, description: "The trials' label."}
      - {name: score, description: "The mean score of this seed's trials."}
      - {name: n_items, description: "The items that have every seed. Only they count."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
