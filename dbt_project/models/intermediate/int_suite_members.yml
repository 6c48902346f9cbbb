models:
  - name: int_suite_members
    description: "A row per member of a sound suite, for each system that has a comparable run of every member."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: suite, description: "{{ doc('suite') }}"}
      - {name: suite_version, description: "{{ doc('suite_version') }}"}
      - {name: is_frozen, description: "{{ doc('is_frozen') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: weight, description: "The member's share of the suite. A suite's weights sum to one."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: is_ranked, description: "Whether the run is comparable and no ablation."}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: coverage, description: "{{ doc('coverage') }}"}
      - {name: sums, description: "The sums that an interval needs: an entry per cluster, or one where there are no clusters."}
