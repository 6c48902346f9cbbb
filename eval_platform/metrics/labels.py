"""True labels, predicted labels and class probabilities, as the trials of a run give them."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from eval_platform.errors import suggest
from eval_platform.judges.fields import decoded
from eval_platform.metrics.protocol import JudgedTrial, MetricError, Run, number

LabelSet = frozenset[str]
_BINARY = (("1", "0"), ("true", "false"), ("yes", "no"), ("positive", "negative"), ("1", "-1"))
_BARE_LABEL = re.compile(r"[\w+-]{1,40}")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_SEPARATOR = re.compile(r"[,;|\n，、]")


def labels_of(run: Run) -> "Labels":
    return run.once("labels", lambda: Labels(run))


class Labels:
    """The classes of a run. A label is matched as written, else regardless of case and of a trailing `.0`."""

    def __init__(self, run: Run) -> None:
        run.require("reference")
        self.run, self.settings = run, run.task.classes
        written = {label for trial in run.trials for label in self._written_truth(trial)}
        names = self.settings.labels or sorted(written | set(filter(None, [self.settings.positive])))
        self._folded: dict[str, str] = {}
        for name in names:
            self._folded.setdefault(_fold(name), name)
        # Spellings of one label are one class, unless the stated labels tell them apart.
        self.classes = list(dict.fromkeys(self.settings.labels or self._folded.values()))
        self._exact = set(self.classes)
        if self.settings.labels is not None:
            self._alias_booleans(written)
        elif self.settings.positive is not None:
            self._check_positive(written)

    def _alias_booleans(self, written: set[str]) -> None:
        """YAML turns the labels `yes` and `no` into `true` and `false`."""
        for word, boolean in (("yes", "true"), ("no", "false")):
            if boolean in self._exact and word in map(_fold, written):
                self._folded.setdefault(word, boolean)

    def _check_positive(self, written: set[str]) -> None:
        positive = str(self.settings.positive)
        if len(written) > 1 and _fold(positive) not in map(_fold, written):
            hint = "Put `yes` and `no` in quotes." if positive in ("true", "false") else suggest(positive, written)
            raise MetricError(f"finds the positive class '{positive}' in no reference. {hint.rstrip('.')}")

    def known(self, text: str) -> str | None:
        return text if text in self._exact else self._folded.get(_fold(text))

    def named(self, label: str | None) -> str:
        """The class that a metric's name or the task's settings pick out."""
        label = label or self.settings.positive or self._usual_positive()
        if label is None:
            raise MetricError("needs `classes.positive`, a class as in `f1[spam]`, or an average as in `f1_macro`")
        if (known := self.known(label)) is None:
            raise MetricError(f"names the unknown class '{label}'. {suggest(label, self.classes).rstrip('.')}")
        return known

    def _usual_positive(self) -> str | None:
        return next((pair[0] for pair in _BINARY if set(map(_fold, self.classes)) <= set(pair)), None)

    @cached_property
    def truths(self) -> dict[JudgedTrial, LabelSet]:
        return self.run.each(self._truth)

    def _written_truth(self, trial: JudgedTrial) -> list[str]:
        if self.settings.multi_label:
            return [label for text in trial.reference for label in self._several(text)]
        letters = {text: letter for letter, text in (trial.choices or {}).items()}
        written = (text if text in (trial.choices or ()) else letters.get(text, text) for text in trial.reference)
        return [text.strip() for text in written if text.strip()]

    def _truth(self, trial: JudgedTrial) -> LabelSet | None:
        written = self._written_truth(trial)
        for label in written:
            if self.known(label) is None:
                raise MetricError(f"its reference '{label[:40]}' is not in `classes.labels`")
        truth = frozenset(filter(None, map(self.known, written)))
        if self.settings.multi_label:
            return truth
        if len(truth) > 1:
            raise MetricError("it has several references. Set `classes.multi_label` if they all apply")
        return truth or None

    def predicted(self, trial: JudgedTrial) -> LabelSet:
        """What the output names. One that names no class, such as a refusal, misses and accuses no other class."""
        output = (trial.output or "").strip()
        if self.settings.multi_label:
            return frozenset(filter(None, map(self._class_of, self._several(output))))
        letters = {text: letter for letter, text in (trial.choices or {}).items()}
        label = self.known(output) or letters.get(output)
        if label is None and trial.status == "success":
            return self.truths[trial]
        label = label or self._class_of(trial.extracted or "") or self._class_of(output)
        return frozenset([label] if label else [])

    def _class_of(self, text: str) -> str | None:
        """Without stated labels, a bare word that no reference has is a class of its own, as in scikit-learn."""
        is_new = self.settings.labels is None and _BARE_LABEL.fullmatch(text)
        return self.known(text) or (_fold(text) if is_new else None)

    def _several(self, text: str) -> list[str]:
        if text in (self.settings.labels or ()):
            return [text]
        value = decoded(text)
        parts: Iterable[Any] = value if isinstance(value, list) else _SEPARATOR.split(text)
        return [label for part in parts if (label := str(part).strip(" \t\r[]'\""))]

    @cached_property
    def probability_source(self) -> str | None:
        return next((name for name in ("probabilities", "probability", "choice_logprobs") if self.run.has(name)), None)

    @cached_property
    def scores(self) -> dict[JudgedTrial, dict[str, float]]:
        """A score per class, for the trials that have a truth. Higher means likelier."""
        if self.probability_source is None:
            return self._scores_from_confidence()
        return self.run.each(lambda trial: self._scores(trial) if trial in self.truths else None)

    def _scores(self, trial: JudgedTrial) -> dict[str, float] | None:
        source = str(self.probability_source)
        value = self.run.field(trial, source)
        if value is None:
            return None
        if source == "probability":
            return {self.named(None): number(value, source)}
        if isinstance(value, list) and len(value) == len(self.settings.labels or ()):
            value = dict(zip(self.classes, value, strict=True))
        if not isinstance(value, Mapping) or not value:
            raise MetricError(f"`{source}` must map labels to numbers, or list them in the order of `classes.labels`")
        scores = {self.known(str(label)) or str(label): number(score, source) for label, score in value.items()}
        return _softmax(scores) if source == "choice_logprobs" else scores

    def _scores_from_confidence(self) -> dict[JudgedTrial, dict[str, float]]:
        sure = self.run.each(lambda t: None if t.confidence is None else number(t.confidence, "confidence", 0, 1))
        if not sure or len(self.classes) > 2 or self.settings.multi_label:
            raise MetricError(
                "needs `probabilities`, `probability` or a harness's log-likelihoods, which no trial has "
                "(`confidence` is enough only for two classes)"
            )
        positive = self.named(None)
        says_yes = {t: positive in self.predicted(t) for t in sure if t in self.truths and self.predicted(t)}
        doubted = [sure[trial] < 0.5 for trial, is_yes in says_yes.items() if not is_yes]
        if sum(doubted) > len(doubted) / 2:
            raise MetricError(
                "reads `confidence` as belief in the output, but it is mostly below 0.5 for negative outputs. "
                "If it is the probability of the positive class, name the column `probability`"
            )
        return {trial: {positive: sure[trial] if is_yes else 1 - sure[trial]} for trial, is_yes in says_yes.items()}


def _fold(label: str) -> str:
    label = label.strip().casefold()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def _softmax(logprobs: Mapping[str, float]) -> dict[str, float]:
    top = max(logprobs.values())
    odds = {label: math.exp(value - top) for label, value in logprobs.items()}
    total = sum(odds.values())
    return {label: value / total for label, value in odds.items()}
