"""The Dagster code location. Assets only connect the plain functions of `eval_platform`."""
