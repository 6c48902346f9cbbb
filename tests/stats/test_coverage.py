"""The hardest cells of benchmarks/coverage.py, with fewer draws."""

import runpy
from pathlib import Path

import pytest

simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "coverage.py"))
Cell, simulate = simulation["Cell"], simulation["simulate"]


@pytest.mark.parametrize(
    "cell",
    [
        Cell("mean", "task", "binary", 0.98, 20, 0, 0.0),
        Cell("mean", "task", "binary", 0.98, 2000, 12, 0.3),
        Cell("mean", "task", "fractional", 0.9, 500, 30, 0.3),
        Cell("mean", "suite", "binary", 0.98, 500, 30, 0.3),
        Cell("paired", "task", "binary", 0.98, 2000, 30, 0.3),
        Cell("paired", "task", "fractional", 0.98, 20, 0, 0.0),
        Cell("paired", "suite", "binary", 0.98, 20, 0, 0.0),
        Cell("paired", "small member 0.2", "binary", 0.98, 20, 0, 0.0),
        Cell("paired", "suite", "fractional", 0.98, 200, 12, 0.3),
    ],
    ids=lambda cell: "-".join(map(str, cell)),
)
def test_the_shipped_interval_holds_where_the_usual_ones_do_not(cell):
    rates = simulate(cell, draws=400, most=400)
    assert rates["shipped_coverage"] >= 0.93 > max(rates["naive_coverage"], rates["cr1_coverage"])
    assert rates["shipped_false_passes"] <= 0.035
