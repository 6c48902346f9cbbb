# The settings of a project's own Dagster instance.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    # Each series has its own limit. Under a common one, evaluations could leave no room for a build.
    max_concurrent_runs: -1
  pools:
    # A pool of steps would keep the slot of a killed run for ever.
    granularity: run
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
code_servers:
  local_startup_timeout: 600
retention:
  sensor:
    purge_after_days: {skipped: 1}
  schedule:
    purge_after_days: {skipped: 1}
