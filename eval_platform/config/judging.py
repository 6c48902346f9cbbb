"""The keys of `evals.yaml` that choose and tune a judge."""

from pydantic import Field

from eval_platform.config.base import Section


class JudgingTaskKeys(Section):
    judge: str | None = Field(None, description="Default: `logged` where the log has scores, else `cascade`.")


class JudgingProjectKeys(Section):
    """Keys at the top of the file."""
