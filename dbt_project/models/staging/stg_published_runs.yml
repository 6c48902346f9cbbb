models:
  - name: stg_published_runs
    description: "A row per published run."
    columns:
      - {name: run_id, description: "{{ doc('run_id') }}"}
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: primary_metric, description: "The task's primary metric."}
      - {name: n_trials, description: "The assigned trials. The seven statuses sum to it."}
      - {name: is_comparable, description: "{{ doc('is_comparable') }}"}
      - {name: is_ranked, description: "Whether the run is comparable and no ablation."}
