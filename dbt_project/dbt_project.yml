name: eval_platform
version: "1.0.0"
profile: eval_platform

flags:
  send_anonymous_usage_stats: false

models:
  eval_platform:
    staging:
      +schema: staging
      +materialized: view
    intermediate:
      +schema: intermediate
      +materialized: table
      per_run:
        +materialized: per_run
        int_macro_means: &in_python
          +materialized: incremental
          +incremental_strategy: append
          +pre-hook: "{{ forget_unpublished_runs() }}"
        int_slice_estimates: *in_python
    marts:
      +schema: main
      +materialized: table
