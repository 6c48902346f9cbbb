"""Corpus BLEU and chrF. sacreBLEU counts the n-grams; the finishing here takes many resamples at once."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from eval_platform.metrics.formulas import POSITIVE, columns_of
from eval_platform.metrics.protocol import JudgedTrial, Measured, Run, Settings
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats

Segments = Mapping[JudgedTrial, tuple[str, Sequence[str]]]
"""Outputs with their references."""
_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff]")
# Kana, Thai, Lao, Myanmar and Khmer, which are also written without spaces.
_UNSPACED = re.compile("[\u3040-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
_ORDERS = 4
_COUNTS = {"bleu": 2 + 2 * _ORDERS, "chrf": 3 * 6, "chrf++": 3 * 8, "ter": 2}


def measure(name: str, run: Run) -> Measured:
    run.require("output", "reference")
    segments = run.each(lambda trial: (trial.output or "", trial.reference) if any(trial.reference) else None)
    return measure_segments(name, run, segments, run.task.text.bleu_tokenizer)


def measure_segments(name: str, run: Run, segments: Segments, tokenizer: str | None) -> Measured:
    import sacrebleu

    tokenizers = dict.fromkeys(segments, tokenizer) if tokenizer or name != "bleu" else _by_script(segments)

    def counts(trial: JudgedTrial) -> dict[str, float] | None:
        if trial not in segments:
            return None
        output, references = segments[trial]
        scorer = _scorer(name, tokenizers[trial])
        # sacreBLEU's own significance tests read segment statistics this way; it has no public call for them.
        (values,) = scorer._extract_corpus_statistics([output], [[text] for text in references if text] or [[""]])
        return {str(index): float(value) for index, value in enumerate(values) if value or index == 0}

    sizes = {len(references) for _, references in segments.values()}
    settings: dict[str, object] = {"family": "translation", "measure": name}
    settings |= {"nrefs": min(sizes) if len(sizes) == 1 else "var", "case": "lc" if name == "ter" else "mixed"}
    if name == "bleu":
        settings |= {"eff": "no", "tok": "+".join(sorted(map(str, set(tokenizers.values())))), "smooth": "exp"}
    elif name != "ter":
        settings |= {"eff": "yes", "nc": 6, "nw": 2 if name == "chrf++" else 0, "space": "no"}
    return Measured(settings | {"sacrebleu": sacrebleu.__version__}, statistics=run.summed(counts))


def _by_script(segments: Segments) -> dict[JudgedTrial, str | None]:
    """One tokenizer for a task in one language, and one per item for a task that mixes scripts."""
    own: dict[JudgedTrial, str | None] = {trial: _tokenizer(" ".join(refs)) for trial, (_, refs) in segments.items()}
    for usual, count in Counter(own.values()).most_common(1):
        if usual != "13a" and count >= 0.9 * len(own):
            return dict.fromkeys(own, usual)
    return own


def _tokenizer(reference: str) -> str:
    han, unspaced = len(_HAN.findall(reference)), len(_UNSPACED.findall(reference))
    if han + unspaced <= 0.2 * sum(map(str.isalpha, reference)):
        return "13a"
    return "char" if unspaced > 0.2 * han else "zh"


@cache
def _scorer(name: str, tokenizer: str | None) -> Any:
    from sacrebleu import BLEU, CHRF, TER

    if name == "bleu":
        return BLEU(tokenize=tokenizer, force=True)
    return TER() if name == "ter" else CHRF(word_order=2 if name == "chrf++" else 0)


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    name = settings["measure"]
    columns = columns_of(keys, [str(index) for index in range(_COUNTS[name])])
    if name == "ter":
        return Formula(columns, _COUNTS[name], lambda sums: 100 * sums[0] / sums[1], POSITIVE)
    return Formula(columns, _COUNTS[name], _bleu if name == "bleu" else _chrf, (0.0, 100.0))


def _bleu(sums: Floats) -> Floats:
    length, reference_length, matched, offered = sums[0], sums[1], sums[2 : 2 + _ORDERS], sums[2 + _ORDERS :]
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=0))
    brevity = np.exp(np.minimum(1 - reference_length / length, 0))
    score = 100 * brevity * np.exp(np.log(smoothed / offered).mean(axis=0))
    return np.where(matched.any(axis=0) & offered.all(axis=0), score, 0.0)


def _chrf(sums: Floats) -> Floats:
    offered, wanted, matched = sums[0::3], sums[1::3], sums[2::3]
    is_used = (offered > 0) & (wanted > 0)
    precision, recall = (np.where(is_used, matched / n, 0).sum(axis=0) / is_used.sum(axis=0) for n in (offered, wanted))
    return np.where(precision + recall > 0, 100 * 5 * precision * recall / (4 * precision + recall), 0.0)
