"""The keys of `evals.yaml` that set out comparisons and release gates."""

from pydantic import Field

from eval_platform.config.base import Section


class Gate(Section):
    version: int = Field(1, ge=1, description="Raise it to change a frozen gate.")
    suite: str | None = Field(None, description="The suite to gate on.")
    task: str | None = Field(None, description="The task to gate on, instead of a suite.")


class GateTaskKeys(Section):
    """Keys of a task."""


class GateProjectKeys(Section):
    gates: dict[str, Gate] = Field({}, description="Release gates, by name.")
