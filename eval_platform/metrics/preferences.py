"""A system's record against others. A trial is a vote: `score` is 1, 0.5 or 0 against `opponent`."""

import json
from collections import Counter

from eval_platform.metrics import RATINGS
from eval_platform.metrics.protocol import Additive, JudgedTrial, Mean, Measured, MetricError, Run, number

REFERENCE = "(reference)"


def measure(name: str, run: Run) -> Measured:
    run.require("score")
    if run.task.judge != "pairwise" and not run.has("opponent"):
        raise MetricError("needs imported votes, `judge: pairwise`, or a column `opponent` beside `score`")

    def vote(trial: JudgedTrial) -> tuple[str, float, float | None] | None:
        opponent = run.field(trial, "opponent")
        if opponent is None and run.task.judge == "pairwise":
            opponent = run.task.versus or REFERENCE
        if opponent is None or trial.score is None:
            return None
        order = run.field(trial, "vote")
        return str(opponent), trial.score, None if order is None else number(order, "vote")

    votes = dict(run.by_item(vote))
    if name in RATINGS:
        statistics = {item: Additive(Counter(map(json.dumps, own)), len(own)) for item, own in votes.items()}
        return Measured({"measure": name, "ties": "half"} | ({"k": 4} if name == "elo" else {}), statistics=statistics)
    # Each vote counts once, so a prompt weighs as much as it has votes.
    means = {
        item: Mean(sum(score if name == "win_rate" else score == 0.5 for _, score, _ in own), len(own), len(own))
        for item, own in votes.items()
    }
    return Measured({"measure": name, "ties": "half" if name == "win_rate" else None}, means=means)
