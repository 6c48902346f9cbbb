models:
  - name: int_standings
    description: "A row per ranked system in a task or suite: how sure its rank and its place on the frontier are."
    columns:
      - {name: scope, description: "{{ doc('scope') }}"}
      - {name: name, description: "{{ doc('name') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: rank_best, description: "{{ doc('rank_best') }}"}
      - {name: rank_worst, description: "{{ doc('rank_worst') }}"}
      - {name: frontier_probability, description: "{{ doc('frontier_probability') }}"}
