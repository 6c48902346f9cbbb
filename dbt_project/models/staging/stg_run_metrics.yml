models:
  - name: stg_run_metrics
    description: "A row per published run and metric."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: is_primary, description: "Whether ranks, frontiers, suites and gates use this metric."}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
      - {name: is_mean, description: "Whether the metric is a total over a weight."}
      - {name: signature, description: "The metric's settings. Values with different signatures are not the same measure."}
