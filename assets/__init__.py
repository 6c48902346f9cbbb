"""The Dagster code location. Assets only connect the plain functions of `eval_platform`."""

import warnings

import dagster as dg

# Dagster's minor version is pinned, so its beta interfaces cannot change under us.
warnings.filterwarnings("ignore", category=dg.BetaWarning)
