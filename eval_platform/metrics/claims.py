"""Splitting text into claims and checking them against evidence, by the judge model or by a local NLI model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from eval_platform.metrics.asking import Key, ask, model_settings
from eval_platform.metrics.protocol import Run

_SPLIT = (
    "Break the text into atomic claims: short statements that each assert one fact and can be understood alone, "
    "with pronouns replaced by what they stand for. The question only tells you what the text is about. Keep the "
    "text's language, add nothing, and leave out greetings, opinions and refusals. Text without facts has no claims."
)
_VERIFY = (
    "Decide whether the evidence supports the claim. It does only if the claim is stated in the evidence or follows "
    "from it directly. Use no knowledge of your own: a true claim that the evidence does not give is unsupported."
)
_SENTENCE_END = re.compile(r"(?<=[^\W\d_]{2}[.?!])\s+(?=[^a-z])|(?<=[\d)\"][.?!])\s+(?=[A-Z])|(?<=[。！？])|\n+")
_ENTAILED = 0.5
_PREMISE_TOKENS = 350


class Claim(NamedTuple):
    text: str
    evidence: tuple[str, ...]


class Checker(Protocol):
    """A key is absent from a result where the call for it failed."""

    settings: Mapping[str, object]

    def split(self, texts: Mapping[Key, tuple[str | None, str]]) -> dict[Key, list[str]]:
        """The claims of each answer, given with its question."""

    def verify(self, claims: Sequence[Claim]) -> dict[Claim, bool]:
        """Whether each claim's evidence supports it."""


def checker_of(run: Run) -> Checker:
    return run.once("checker", lambda: _LocalChecker(run) if run.task.local_models.nli else _ModelChecker(run))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if any(map(str.isalnum, part))]


class _Claims(BaseModel):
    claims: list[str]


class _Support(BaseModel):
    reason: str
    supported: bool


class _ModelChecker:
    def __init__(self, run: Run) -> None:
        self._run = run
        local = ", or a local model in `local_models.nli`"
        self.settings: Mapping[str, object] = model_settings(run, _SPLIT, _VERIFY, otherwise=local) | {
            "claims": "atomic"
        }

    def split(self, texts: Mapping[Key, tuple[str | None, str]]) -> dict[Key, list[str]]:
        rows = {key: {"question": question, "text": text} for key, (question, text) in texts.items() if text.strip()}
        replies = ask(self._run, _SPLIT, rows, _Claims)
        return {key: [] for key in texts if key not in rows} | {key: reply.claims for key, reply in replies.items()}

    def verify(self, claims: Sequence[Claim]) -> dict[Claim, bool]:
        rows = {claim: {"evidence": claim.evidence, "claim": claim.text} for claim in claims if any(claim.evidence)}
        replies = ask(self._run, _VERIFY, rows, _Support)
        return {claim: False for claim in claims if claim not in rows} | {c: r.supported for c, r in replies.items()}


class _LocalChecker:
    """Claims are sentences. One is supported if any passage, or any window of a long one, entails it."""

    def __init__(self, run: Run) -> None:
        from eval_platform.metrics import neural

        self._model = neural.load(str(run.task.local_models.nli), run.root)
        self.settings: Mapping[str, object] = {"nli": self._model.version, "claims": "sentences"}
        self._known: dict[Claim, bool] = {}

    def split(self, texts: Mapping[Key, tuple[str | None, str]]) -> dict[Key, list[str]]:
        return {key: sentences(text) for key, (_, text) in texts.items()}

    def verify(self, claims: Sequence[Claim]) -> dict[Claim, bool]:
        for claim in claims:
            if claim not in self._known:
                premises = (window for passage in claim.evidence for window in self._windows(passage))
                self._known[claim] = any(self._model.entailment(text, claim.text) > _ENTAILED for text in premises)
        return {claim: self._known[claim] for claim in claims}

    def _windows(self, passage: str) -> Iterator[str]:
        window: list[str] = []
        for sentence in sentences(passage):
            if window and self._model.count_tokens(" ".join([*window, sentence])) > _PREMISE_TOKENS:
                yield " ".join(window)
                window = window[-1:] if len(window) > 1 else []
            window.append(sentence)
        if window:
            yield " ".join(window)
