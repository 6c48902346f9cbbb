"""The keys of `evals.yaml` that price tokens and time."""

from eval_platform.config.base import Section


class PriceProjectKeys(Section):
    """Keys at the top of the file."""
