"""The keys of `evals.yaml` that price tokens and time."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, model_validator

from eval_platform.config.base import Section

CostSource = Literal["log", "own", "list"]


class Price(Section):
    """What a model costs from a day on: by the token, or by the time that it keeps accelerators busy."""

    model: str = Field(min_length=1, description="A model's name, or a system's.")
    since: date | None = Field(None, description="The first day of this price, in UTC. Default: always.")
    input_usd_per_million: float | None = Field(None, ge=0, description="For input tokens that were not cached.")
    cached_usd_per_million: float | None = Field(None, ge=0, description="Default: the price of input.")
    output_usd_per_million: float | None = Field(None, ge=0, description="For output tokens.")
    reasoning_usd_per_million: float | None = Field(None, ge=0, description="Default: the price of output.")
    usd_per_accelerator_hour: float | None = Field(None, ge=0, description="Prices `latency_s` instead of tokens.")
    accelerators: float = Field(1, gt=0, description="How many accelerators serve the model.")
    concurrency: float = Field(1, gt=0, description="How many requests they serve at once, on average.")

    @model_validator(mode="after")
    def _has_one_unit(self) -> Self:
        by_token = [name for name, value in self if name.endswith("_per_million") and value is not None]
        if self.usd_per_accelerator_hour is not None:
            if by_token:
                raise ValueError(f"give usd_per_accelerator_hour or {by_token[0]}, not both")
        elif self.input_usd_per_million is None or self.output_usd_per_million is None:
            raise ValueError("give input_usd_per_million and output_usd_per_million, or usd_per_accelerator_hour")
        elif (self.accelerators, self.concurrency) != (1, 1):
            raise ValueError("accelerators and concurrency apply only to usd_per_accelerator_hour")
        return self


class PriceProjectKeys(Section):
    """Keys at the top of the file."""

    prices: list[Price] = Field([], description="Your own prices.")
    price_table: str | None = Field(None, description="A table of more, with the same fields, relative to the project.")
    cost_from: list[CostSource] = Field(
        ["log", "own", "list"],
        description="Where a trial's cost may come from, best first: its log, your own prices, or list prices.",
    )
