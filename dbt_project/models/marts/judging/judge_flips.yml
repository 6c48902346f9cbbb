models:
  - name: judge_flips
    description: "A row per trial that an earlier judge version scored otherwise than the current one."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: old_version, description: "A judge version that the run was published under before."}
      - {name: new_version, description: "The current judge version."}
      - {name: item_id, description: "{{ doc('item_id') }}"}
      - {name: trial, description: "{{ doc('trial') }}"}
      - {name: old_score, description: "The old judge's score."}
      - {name: new_score, description: "The current judge's score."}
