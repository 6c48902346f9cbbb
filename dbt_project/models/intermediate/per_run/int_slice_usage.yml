models:
  - name: int_slice_usage
    description: "A row per run and slice, with the cost and latency of its executed trials."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: n_executed, description: "Trials that are neither `infra` nor `missing`."}
      - {name: cost_mean_usd, description: "The mean cost of a trial, or NULL if it is unknown."}
      - {name: cost_p50_usd, description: "The p50 cost of a trial, or NULL if it is unknown."}
      - {name: cost_p95_usd, description: "The p95 cost of a trial, or NULL if it is unknown."}
      - {name: cost_p99_usd, description: "The p99 cost of a trial, or NULL if it is unknown."}
      - {name: latency_mean_s, description: "The mean latency of a trial, or NULL if it is unknown."}
      - {name: latency_p50_s, description: "The p50 latency of a trial, or NULL if it is unknown."}
      - {name: latency_p95_s, description: "The p95 latency of a trial, or NULL if it is unknown."}
      - {name: latency_p99_s, description: "The p99 latency of a trial, or NULL if it is unknown."}
