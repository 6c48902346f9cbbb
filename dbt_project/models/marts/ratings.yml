models:
  - name: ratings
    description: "A row per system, task, slice and preference rating. It includes opponents that have no run of their own."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: metric, description: "`bradley_terry` or `elo`."}
      - {name: value, description: "A strength, of which a component has 1 in all, or Elo points."}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: component, description: "Systems that votes connect share a number, and 1 is the largest group. Ratings compare only within one."}
      - {name: n_votes, description: "The votes that the system took part in."}
      - {name: note, description: "`unbeaten` or `winless`, where it is."}
