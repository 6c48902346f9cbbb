"""The keys of `evals.yaml` that declare twins, setups and compounds."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from eval_platform.config.base import Section

Trigger = Literal["invalid", "low_confidence", "disagreement"]
Systems = Annotated[list[str], Field(min_length=1)]


class TwinTaskKeys(Section):
    twin_of: str | None = Field(None, description="The public task whose skill this one tests on unseen items.")
    exposure: Literal["private", "perturbed"] | None = Field(
        None, description="Of a twin: `private` has new items; `perturbed` has variants, each with a `twin_item`."
    )
    dated_by: str | None = Field(None, description="The tag with an item's day of publication, like 2026-03-01.")

    @model_validator(mode="after")
    def _twin_is_whole(self) -> Self:
        if (self.twin_of is None) != (self.exposure is None):
            raise ValueError("a twin needs both `twin_of: TASK` and `exposure: private` or `exposure: perturbed`")
        return self


class SetupSystemKeys(Section):
    harness: str | None = Field(None, description="For `diagnose`: a label for its harness. Default: the log's.")
    budget: str | None = Field(None, description="For `diagnose`: a label for its token, step or time budget.")
    scorer: str | None = Field(None, description="For `diagnose`: a label for what gave its logged scores.")


class Compound(Section):
    """A compound system that is replayed from its members' stored outputs."""

    vote: Systems | None = Field(None, description="Systems whose most common answer counts. The first breaks ties.")
    cascade: Annotated[list[str | Systems], Field(min_length=2)] | None = Field(
        None, description="Stages from cheap to dear: each a system, or a list of systems that vote."
    )
    trials: int = Field(
        1, ge=1, le=1000, description="Trials drawn from each system, except in a cascade's last stage."
    )
    escalate_on: Annotated[list[Trigger], Field(min_length=1)] | None = Field(
        None, description="What sends an item to the next stage. Default: all that the other keys make possible."
    )
    min_confidence: float | None = Field(None, ge=0, le=1, description="An answer with less confidence escalates.")
    tune_on: str | None = Field(None, description="The split that chooses `min_confidence`. Its items are not scored.")
    tolerance: float = Field(0, ge=0, lt=1, description="The score that tuning may give up to escalate less.")
    calls: Literal["parallel", "serial"] = Field("parallel", description="How the calls of one vote are made.")
    tasks: list[str] | None = Field(None, description="Default: every task that all its systems have run.")

    @property
    def stages(self) -> list[list[tuple[str, int]]]:
        """Each stage's systems, with the number of trials that it draws from each."""
        if self.cascade is None:
            return [[(system, self.trials) for system in self.vote or ()]]
        stages = [[stage] if isinstance(stage, str) else stage for stage in self.cascade]
        return [
            [(system, self.trials if place < len(stages) else 1) for system in stage]
            for place, stage in enumerate(stages, 1)
        ]

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(system for stage in self.stages for system, _ in stage))

    @property
    def triggers(self) -> list[Trigger]:
        return self._possible_triggers if self.escalate_on is None else self.escalate_on

    @property
    def _possible_triggers(self) -> list[Trigger]:
        possible: dict[Trigger, bool] = {
            "invalid": self.cascade is not None,
            "low_confidence": self.min_confidence is not None or self.tune_on is not None,
            "disagreement": any(sum(trials for _, trials in stage) > 1 for stage in self.stages[:-1]),
        }
        return [trigger for trigger, is_possible in possible.items() if is_possible]

    @model_validator(mode="after")
    def _can_be_replayed(self) -> Self:
        if (self.vote is None) == (self.cascade is None):
            raise ValueError("give either `vote` or `cascade`, with a list of systems")
        if any(len(set(stage)) < len(stage) for stage in self.stages):
            raise ValueError("a system is listed twice in one vote. To vote over its trials, set `trials`")
        if self.vote is not None:
            if keys := sorted(self.model_fields_set & {"escalate_on", "min_confidence", "tune_on", "tolerance"}):
                raise ValueError(f"`{keys[0]}` applies only to a `cascade`")
            if len(self.vote) * self.trials < 2:
                raise ValueError("a vote needs more systems, or `trials` above 1")
        if self.min_confidence is not None and self.tune_on is not None:
            raise ValueError("give `min_confidence`, or `tune_on` to choose it, not both")
        if self.tolerance and self.tune_on is None:
            raise ValueError("`tolerance` applies only with `tune_on`")
        if ("low_confidence" in self.triggers) != ("low_confidence" in self._possible_triggers):
            raise ValueError("`low_confidence` in `escalate_on` goes together with `min_confidence` or `tune_on`")
        if "disagreement" in self.triggers and "disagreement" not in self._possible_triggers:
            raise ValueError("`disagreement` needs a stage of several systems, like [[a, b], c], or `trials` above 1")
        return self


class CompoundProjectKeys(Section):
    compounds: dict[str, Compound] = Field({}, description="Votes and cascades to replay from stored outputs, by name.")
