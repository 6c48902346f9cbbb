"""A harness's own metrics that are not means, finished the way lm-eval finishes them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eval_platform.metrics.classification import class_counts
from eval_platform.metrics.protocol import Counts, JudgedTrial, Measured, MetricError, Run, Settings, listed, number
from eval_platform.metrics.translation import measure_segments
from eval_platform.readers.protocol import LoggedMetric
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats


def measure(logged: LoggedMetric, run: Run) -> Measured:
    name, way = logged.name, logged.aggregation

    def of_value(convert: Callable[[Any], Any]) -> Callable[[JudgedTrial], Any]:
        return lambda trial: None if (value := trial.metrics.get(name)) is None else convert(value)

    def summed(convert: Callable[[Any], Counts], **settings: object) -> Measured:
        return Measured({**settings, "logged": way}, statistics=run.summed(of_value(convert)))

    def pair(value: Any) -> list[Any]:
        if len(parts := listed(value, name)) != 2:
            raise MetricError(f"`{name}` should hold two values for the aggregation '{way}'")
        return parts

    def sized(value: Any) -> Counts:
        logprob, size = (value, 1) if way == "perplexity" else pair(value)
        return {"logprob": number(logprob, name), "size": number(size, name)}

    def confusion(value: Any) -> Counts:
        truth, said = (frozenset([f"{number(part, name):g}"]) for part in pair(value))
        return class_counts(truth, said)

    def brier(value: Any) -> float:
        truth, odds = pair(value)
        return math.fsum((number(p, name) - (index == truth)) ** 2 for index, p in enumerate(listed(odds, name)))

    if way in ("perplexity", "weighted_perplexity", "bits_per_byte"):
        return summed(sized, family="likelihood", measure=way.removeprefix("weighted_"))
    if way in ("bleu", "chrf", "chrf++", "ter"):
        segments = run.each(of_value(lambda value: _segment(*pair(value))))
        # The harness uses only as many references as every item has.
        n = min((len(references) for _, references in segments.values()), default=0)
        measured = measure_segments(way, run, {t: (text, refs[:n]) for t, (text, refs) in segments.items()}, "13a")
        return replace(measured, settings={**measured.settings, "logged": way})
    if way == "f1":
        binary = {"average": "class", "class": "1", "empty": "zero"}
        return summed(confusion, family="classification", measure="f1", labels="seen", **binary)
    if way == "matthews_corrcoef":
        return summed(confusion, family="classification", measure="mcc", labels="seen")
    if way == "median":
        return summed(lambda value: {repr(number(value, name)): 1.0}, measure="median")
    if way == "brier_score":
        return Measured({"logged": way}, means=run.mean(of_value(brier)))
    raise MetricError(f"is aggregated by the harness in a way that is not known here ('{way}')")


def _segment(references: Any, output: Any) -> tuple[str, list[str]]:
    text = output[0] if isinstance(output, list) and output else output
    return str(text or ""), [str(part) for part in (references if isinstance(references, list) else [references])]


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    """The median. Of two middle values, lm-eval takes the upper."""
    values, columns = np.unique([float(key) for key in keys], return_inverse=True)

    def finish(sums: Floats) -> Floats:
        below = sums.cumsum(axis=0)
        middle: Floats = values[np.argmax(below > below[-1] / 2 * (1 + 1e-12), axis=0)]
        return middle

    return Formula(columns, len(values), finish)
