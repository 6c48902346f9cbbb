"""Who leads on each suite and task, with intervals."""

from collections.abc import Iterator
from functools import partial

from eval_platform.report.blocks import Block, Cell, Column, Line, Section, Span, Switch, Table
from eval_platform.report.published import Published, Scope
from eval_platform.report.scales import linear
from eval_platform.report.wording import percent, whole


def section(published: Published) -> Section:
    views = {scope.label: partial(_view, scope) for scope in published.scopes}
    intro = "Each dot is a score and each bar its 95% interval."
    return Section("leaderboard", "Leaderboard", intro, [Switch("On", views)], ["suite_scores", "slice_metrics"])


def _view(scope: Scope) -> Iterator[Block]:
    measure = scope.measure
    scale = linear((row[end] for row in scope.standings for end in ("value", "ci_low", "ci_high")), measure.tick)
    columns = [Column("System", "name"), Column(measure.title), Column("Interval", "plot", scale)]
    columns += [Column("95% interval"), Column("Items"), Column("Coverage")]
    lines = [
        Line(
            [
                Cell(row["system"], row.get("unranked_because") or ""),
                Cell(measure.value(row["value"]), opens_items=True),
                Span(row["value"], row["ci_low"], row["ci_high"], "accent"),
                measure.interval(row["ci_low"], row["ci_high"]),
                whole(row.get("n_items")),
                percent(row.get("coverage")),
            ],
            {"system": row["system"]},
        )
        for row in scope.standings
    ]
    yield Table(columns, lines, items=scope.items)
