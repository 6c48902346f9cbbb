"""Retrieval-augmented answers: are the passages the right ones, and does the answer keep to them?"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, Literal

from pydantic import BaseModel

from eval_platform.metrics.asking import ask, model_settings
from eval_platform.metrics.claims import Claim, checker_of
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run, listed

_RELEVANCY = (
    "Grade how well the answer addresses the question, whether or not it is true: 5 if it answers all of the "
    "question and nothing else, 3 if it answers a part or is padded, 1 if it is evasive or about something else."
)
Values = Mapping[JudgedTrial, float | None]
Tally = tuple[int, int]
"""Supported claims and all claims."""


class _Grade(BaseModel):
    reason: str
    grade: Literal[1, 2, 3, 4, 5]


def measure(name: str, run: Run) -> Measured:
    values: Values
    if name == "answer_relevancy":
        settings, values = _relevancy(run)
    elif name.startswith("context_") and run.has("relevant_ids"):
        settings, values = {"from": "ids"}, run.each(lambda trial: _from_ids(name, run, trial))
    else:
        needs = {"faithfulness": ("output", "contexts"), "answer_correctness": ("output", "reference")}
        run.require(*needs.get(name, ("contexts", "reference")))
        work = {"faithfulness": _faithfulness, "answer_correctness": _correctness, "context_recall": _context_recall}
        settings, values = checker_of(run).settings, work.get(name, _context_precision)(run)
    if run.failed_calls and all(value is None for value in values.values()):
        raise MetricError(f"has no value, since the judge model failed: {run.failed_calls[-1]}")
    return Measured({"measure": name, **settings}, means=run.mean(values.get))


def _passages(run: Run) -> dict[JudgedTrial, tuple[str, ...]]:
    def text_of(passage: Any) -> str:
        if not isinstance(passage, Mapping):
            return str(passage)
        if (text := passage.get("text", passage.get("content"))) is None:
            raise MetricError("a passage in `contexts` is an object without `text`")
        return str(text)

    def passages(trial: JudgedTrial) -> tuple[str, ...] | None:
        value = run.field(trial, "contexts")
        return None if value is None else tuple(map(text_of, value if isinstance(value, list) else [value]))

    return run.each(passages)


def _tallies(run: Run, checks: Mapping[Any, tuple[JudgedTrial, str, tuple[str, ...]]]) -> dict[Any, Tally]:
    """For each text, how many of its claims its evidence supports. A text with a failed call is left out."""
    checker = checker_of(run)
    split = checker.split({key: (trial.input, text) for key, (trial, text, _) in checks.items()})
    claims = {key: [Claim(text, checks[key][2]) for text in texts] for key, texts in split.items()}
    verdicts = checker.verify([claim for own in claims.values() for claim in own])
    settled = {key: own for key, own in claims.items() if all(claim in verdicts for claim in own)}
    return {key: (sum(verdicts[claim] for claim in own), len(own)) for key, own in settled.items()}


def _faithfulness(run: Run) -> Values:
    """An answer that claims nothing has no value."""
    tallies = _tallies(run, {trial: (trial, trial.output or "", texts) for trial, texts in _passages(run).items()})
    return {trial: supported / total for trial, (supported, total) in tallies.items() if total}


def _context_recall(run: Run) -> Values:
    passages = _passages(run)
    tallies = _tallies(run, {(t, text): (t, text, passages[t]) for t in passages for text in t.reference})
    values = {}
    for trial in passages:
        if all((trial, text) in tallies for text in trial.reference):
            own = [tallies[trial, text] for text in trial.reference]
            values[trial] = max((supported / total for supported, total in own if total), default=None)
    return values


def _context_precision(run: Run) -> Values:
    """A passage is relevant if it supports a claim of a reference."""
    passages = _passages(run)
    pairs = [(trial, text, passage) for trial in passages for text in trial.reference for passage in passages[trial]]
    tallies = _tallies(run, {pair: (pair[0], pair[1], (pair[2],)) for pair in pairs})
    return {
        trial: _ranked_precision([any(tallies[trial, text, one][0] for text in trial.reference) for one in ranked])
        for trial, ranked in passages.items()
        if trial.reference and all((trial, text, one) in tallies for text in trial.reference for one in ranked)
    }


def _correctness(run: Run) -> Values:
    """The F1 of the answer's claims that a reference supports and the reference's claims that the answer supports."""
    pairs = [(trial, text) for trial in run.executed for text in trial.reference]
    stated = _tallies(run, {(t, text): (t, t.output or "", (text,)) for t, text in pairs})
    wanted = _tallies(run, {(t, text): (t, text, (t.output or "",)) for t, text in pairs})

    def f1(pair: tuple[JudgedTrial, str]) -> float:
        precision, recall = (supported / max(total, 1) for supported, total in (stated[pair], wanted[pair]))
        return 2 * precision * recall / (precision + recall) if precision + recall else 0.0

    return {
        trial: max((f1((trial, text)) for text in trial.reference if wanted[trial, text][1]), default=None)
        for trial in run.executed
        if all((trial, text) in stated and (trial, text) in wanted for text in trial.reference)
    }


def _relevancy(run: Run) -> tuple[Mapping[str, object], Values]:
    run.require("input", "output")
    asked = {trial: (trial.input, trial.output) for trial in run.executed if trial.input and trial.output}
    silent = {trial: 0.0 for trial in run.executed if trial.input and not trial.output}
    if name := run.task.local_models.embedding:
        from eval_platform.metrics import neural

        model = neural.load(name, run.root)
        cosines = {trial: min(max(model.similarity(*texts), 0.0), 1.0) for trial, texts in asked.items()}
        return {"embedding": model.version}, silent | cosines
    settings = model_settings(run, _RELEVANCY, otherwise=", or a local model in `local_models.embedding`")
    rows = {trial: {"question": question, "answer": answer} for trial, (question, answer) in asked.items()}
    return settings, silent | {trial: (r.grade - 1) / 4 for trial, r in ask(run, _RELEVANCY, rows, _Grade).items()}


def _from_ids(name: str, run: Run, trial: JudgedTrial) -> float | None:
    stated, found = run.field(trial, "relevant_ids"), run.field(trial, "context_ids")
    if stated is None or stated == []:
        return None
    if found is None:
        passages = run.field(trial, "contexts")
        if not isinstance(passages, list) or not all(isinstance(one, Mapping) and "id" in one for one in passages):
            raise MetricError("it has `relevant_ids` but neither `context_ids` nor `contexts` with an `id` each")
        found = [passage["id"] for passage in passages]
    relevant = set(map(str, stated if isinstance(stated, list) else [stated]))
    ranked = list(dict.fromkeys(map(str, listed(found, "context_ids"))))
    if name == "context_recall":
        return len(relevant.intersection(ranked)) / len(relevant)
    return _ranked_precision([passage in relevant for passage in ranked])


def _ranked_precision(is_relevant: Sequence[bool]) -> float:
    """The mean of precision@k over the ranks k that hold a relevant passage."""
    hits = enumerate(zip(is_relevant, accumulate(map(int, is_relevant)), strict=True), start=1)
    return sum(so_far / rank for rank, (is_hit, so_far) in hits if is_hit) / max(sum(is_relevant), 1)
