"""The keys of `evals.yaml` that declare twins and compounds."""

from eval_platform.config.base import Section


class TwinTaskKeys(Section):
    """Keys of a task."""


class CompoundProjectKeys(Section):
    """Keys at the top of the file."""
