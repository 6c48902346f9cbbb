"""The published tables of one project, built by the command line through Dagster."""

import subprocess
import sys

import duckdb
import pytest
from statsmodels.stats.proportion import proportion_confint

from tests.warehouse.conftest import HOSTILE


def score(built, system, task, slice_value="all"):
    where = f"system = '{system}' and task = '{task}' and slice_value = '{slice_value}' and metric = 'score'"
    (row,) = built.sql(f"from slice_metrics where {where}")
    return row


def test_repeated_trials_do_not_narrow_the_interval(built):
    row = score(built, "cheap", "a")
    assert (row["value"], row["n_items"], row["n_trials"]) == (0.8, 100, 500)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(proportion_confint(80, 100, method="wilson"))


def test_slices_their_macro_mean_and_the_worst(built):
    assert [score(built, "cheap", "a", language)["value"] for language in ("en", "zh")] == [1, 0.2]
    (row,) = built.sql("from slice_summaries where system = 'cheap' and slice_key = 'lang' and metric = 'score'")
    assert (row["macro_mean"], row["worst_slice"], row["worst_n_items"]) == (pytest.approx(0.6), "zh", 25)


def test_clusters_that_move_as_one_count_as_one(built):
    row = score(built, "cheap", "repos")
    low, high = proportion_confint(5, 10, method="wilson")
    assert row["n_clusters"] == 10
    assert row["ci_low"] < low < high < row["ci_high"]


def test_suite_scores(built):
    rows = built.sql("from suite_scores where system = 'cheap'")
    assert {(row["suite"], row["aggregation"]): row["value"] for row in rows} == pytest.approx(
        {("core", "weighted"): 0.7, ("core", "macro"): 0.6, ("core", "micro"): 0.5}
        | {("sliced", "weighted"): 0.4, ("sliced", "macro"): 0.6, ("sliced", "micro"): 0.8}
    )
    assert all(row["is_frozen"] for row in rows)
    assert built.sql("select distinct system from suite_scores where suite = 'core'") == [{"system": "cheap"}]


def test_the_frontier_names_who_dominates_and_never_takes_unknown_for_zero(built):
    columns = ("on_frontier", "on_cost_frontier", "on_latency_frontier", "dominated_by")
    points = {row["system"]: tuple(map(row.get, columns)) for row in built.sql("from pareto_frontier where name = 'a'")}
    assert points == {
        "cheap": (True, True, False, []),
        "fast": (True, False, True, []),
        HOSTILE: (False, False, False, ["cheap", "fast"]),
        "unpriced": (None, None, True, None),
    }


def test_a_suite_weights_its_axes(built):
    assert built.sql("select cost_usd, latency_s from pareto_frontier where name = 'core'") == [
        {"cost_usd": 0.75 * 1 + 0.25 * 5, "latency_s": 0.75 * 8 + 0.25 * 4}
    ]


def test_other_bases_and_ablations_are_scored_but_not_ranked(built):
    ranks = {row["system"]: row["rank"] for row in built.sql("from leaderboard where name = 'a'")}
    assert ranks == {"unpriced": 1, "cheap": 2, "fast": 3, HOSTILE: 4, "probe": None, "short": None}


def test_every_table_and_column_is_described(built):
    assert not built.sql(
        """select table_name, column_name from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and not internal and comment is null
        union all select table_name, null from duckdb_tables() where schema_name = 'main' and comment is null
        union all select view_name, null from duckdb_views()
        where schema_name = 'main' and not internal and comment is null"""
    )


def test_a_plain_client_reads_the_file_under_any_name(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = str(built.project.warehouse).replace("'", "''")
    with duckdb.connect() as db:
        db.execute(f"attach '{path}' as evals (read_only)")
        assert db.sql("select count(*) from evals.raw_outputs where system = 'fast'").fetchall() == [(100,)]


def test_status_and_a_build_with_nothing_to_do(built):
    assert "Nothing is stale." in built.cli("build", "--strict").stderr
    shown = built.cli("status").stdout
    assert "short on a: It has other items (50 against 100)" in shown
    assert shown.endswith("Nothing is stale.\n")


@pytest.mark.parametrize("command", [["--help"], ["status"], ["sql", "from runs"], ["build"]])
def test_commands_that_only_read_import_nothing_heavy(built, command):
    program = "from eval_platform.cli import main; main()"
    arguments = [sys.executable, "-X", "importtime", "-c", program, "--project", built.root, *command]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "click" in packages
    assert not packages & {"dagster", "dbt", "great_expectations", "pandas", "scipy"}
