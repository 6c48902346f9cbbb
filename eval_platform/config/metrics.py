"""The keys of `evals.yaml` that choose and tune metrics."""

from pydantic import Field

from eval_platform.config.base import Section


class MetricTaskKeys(Section):
    metrics: list[str] = Field([], description="Metrics to publish beside `score`.")
    primary: str = Field("score", description="The metric that ranks, frontiers and gates use.")


class MetricProjectKeys(Section):
    """Keys at the top of the file."""
