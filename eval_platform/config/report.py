"""The keys of `evals.yaml` that shape the report."""

from eval_platform.config.base import Section


class ReportProjectKeys(Section):
    """Keys at the top of the file."""
