"""`evals.yaml` and `evals.lock`."""
