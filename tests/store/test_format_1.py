"""A project that was stored in format 1 opens whole. Never write `format_1/` anew: it stands for users' projects.

Three systems got 10, 15 and 5 of 20 sums right, and the third was removed. The judge's tolerance was then raised, which
let one more of `new`'s answers through, until a label overruled it. A judge model was paid for two replies.
"""

import shutil
from pathlib import Path

import pytest


def rows(scratch, query):
    return [tuple(row.values()) for row in scratch.sql(query)]


def test_it_is_rebuilt_to_the_same_numbers_and_records(scratch, endpoint):
    shutil.copytree(Path(__file__).with_name("format_1"), scratch.root, dirs_exist_ok=True)
    config = scratch.project.config_file
    config.write_text(config.read_text().replace("http://127.0.0.1:8080/v1", endpoint.url))
    scratch.build(report=True)

    scores = "select system, value from slice_metrics where task = 'sums' and metric = 'score' order by all"
    assert rows(scratch, scores) == [("new", 15 / 20), ("old", 10 / 20)]
    suite = "select system, value from leaderboard where scope = 'suite' order by all"
    assert rows(scratch, suite) == [("new", (3 * 15 / 20 + 1) / 4), ("old", (3 * 10 / 20 + 1) / 4)]
    assert rows(scratch, "select distinct system from runs where state = 'removed'") == [("withdrawn",)]
    assert rows(scratch, "select author, count(*) from labels group by all") == [("script", 20)]
    assert (0.75, 0.8) in rows(scratch, "select old_score, new_score from judge_bridge where system = 'new'")
    decided = "select candidate, verdict, delta from decisions order by all"
    assert rows(scratch, decided) == [("new", "pass", 3 / 16)] * 2 + [("withdrawn", "pass", -3 / 16)]
    assert rows(scratch, "select baseline, candidate from diagnoses") == [("new", "old")]
    assert rows(scratch, "select n_calls, cost_usd from judge_costs") == [(2, pytest.approx(2 * 1200 / 1e6))]
    assert endpoint.requests == []

    assert "against new" in scratch.cli("gate", "release", "old").stdout, "the promotion and the freeze still hold"
    assert scratch.cli("remove", "withdrawn", "--undo", "--no-build").exit_code == 0
    assert [entry.state for entry in scratch.audit().entries] == ["published"] * 6
