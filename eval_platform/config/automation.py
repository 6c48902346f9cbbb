"""The keys of `evals.yaml` that set out unattended work."""

from eval_platform.config.base import Section


class AutomationProjectKeys(Section):
    """Keys at the top of the file."""
