"""Perplexity and bits per byte of a whole corpus, from natural log-probabilities."""

import math
from collections.abc import Sequence

import numpy as np

from eval_platform.metrics.formulas import POSITIVE, columns_of
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run, Settings, listed, number
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats


def measure(name: str, run: Run) -> Measured:
    if not run.has("token_logprobs") and not run.has("logprob"):
        raise MetricError("needs `token_logprobs` or `logprob`, which no trial has")
    is_perplexity = name == "perplexity"

    def counts(trial: JudgedTrial) -> dict[str, float] | None:
        tokens, logprob = run.field(trial, "token_logprobs"), run.field(trial, "logprob")
        if tokens is not None:
            # An API gives the first token, which has no context, a null.
            tokens = [number(x, "token_logprobs", high=1e-4) for x in listed(tokens, "token_logprobs") if x is not None]
            logprob = sum(tokens)
        elif logprob is None:
            return None
        size = _n_tokens(run, trial, tokens) if is_perplexity else _n_bytes(run, trial)
        return {"logprob": number(logprob, "logprob", high=1e-2), "size": size}

    return Measured({"measure": name, "per": "token" if is_perplexity else "byte"}, statistics=run.summed(counts))


def _n_tokens(run: Run, trial: JudgedTrial, tokens: list[float] | None) -> float:
    if tokens is not None:
        return len(tokens)
    if (stated := run.field(trial, "n_tokens")) is None:
        raise MetricError("it has `logprob` but no `n_tokens`")
    return number(stated, "n_tokens", low=0)


def _n_bytes(run: Run, trial: JudgedTrial) -> float:
    if (stated := run.field(trial, "n_bytes")) is not None:
        return number(stated, "n_bytes", low=0)
    text = trial.fields.get(run.task.metric_fields.get("text", "text"), trial.output)
    if text is None:
        raise MetricError("it has none of `n_bytes`, `text` and `output`")
    return len(str(text).encode(errors="replace"))


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    def finish(sums: Floats) -> Floats:
        loss: Floats = -sums[0] / sums[1]
        return np.exp(loss) if settings["measure"] == "perplexity" else loss / math.log(2)

    return Formula(columns_of(keys, ["logprob", "size"]), 2, finish, POSITIVE)
