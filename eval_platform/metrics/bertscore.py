"""BERTScore without importance weights or baseline rescaling, against the best of an item's references."""

from eval_platform.metrics import neural
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run

_PARTS = ("bertscore_precision", "bertscore_recall", "bertscore")


def measure(name: str, run: Run) -> Measured:
    neural.require_extra()
    run.require("output", "reference")
    models = run.task.local_models
    if models.bertscore is None:
        raise MetricError("needs an ONNX encoder. Name one in the task's `local_models.bertscore`")
    model = neural.load(models.bertscore, run.root, models.bertscore_layer)
    scores = run.once("bertscore", lambda: run.each(lambda trial: _best(model, trial)))
    settings = {"measure": name, "model": model.version, "layer": models.bertscore_layer or "last", "idf": "no"}
    return Measured(settings, means=run.mean(lambda t: scores[t][_PARTS.index(name)] if t in scores else None))


def _best(model: neural.Model, trial: JudgedTrial) -> list[float] | None:
    if not any(trial.reference):
        return None
    output = neural.unit(model.token_vectors(trial.output or ""))
    per_reference = []
    for reference in trial.reference:
        cosines = output @ neural.unit(model.token_vectors(reference)).T
        if min(cosines.shape) <= 2:
            per_reference.append((0.0, 0.0, 0.0))
            continue
        # The opening and closing tokens can be matched, but are not averaged over.
        precision, recall = cosines.max(axis=1)[1:-1].mean(), cosines.max(axis=0)[1:-1].mean()
        per_reference.append((precision, recall, 2 * precision * recall / (precision + recall)))
    return [float(max(part)) for part in zip(*per_reference, strict=True)]
