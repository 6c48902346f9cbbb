"""`eval-platform ui` for real: one web server and daemon on loopback, which the tests use in turn."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
import requests

from eval_platform.pipeline.plan import make_plan
from tests.automation.waiting import has_ended, wait_for
from tests.projects import Scratch, scored

pytestmark = pytest.mark.slow
PATIENCE_S = 900


@dataclass
class Ui:
    scratch: Scratch
    url: str
    process: subprocess.Popen

    def ask(self, query):
        return requests.post(f"{self.url}/graphql", json={"query": query}, timeout=120).json()["data"]

    def runs(self, job):
        found = self.ask('{runsOrError(filter: {pipelineName: "%s"}) {... on Runs {results {id status}}}}' % job)  # noqa: UP031
        return found["runsOrError"]["results"]

    def wait_until_published(self, n_runs):
        def is_published():
            plan = make_plan(self.scratch.project)
            is_fresh = len(plan.runs) == n_runs and not plan.is_report_stale()
            return is_fresh and all(run["status"] == "SUCCESS" for run in self.runs("build") + self.runs("publish"))

        wait_for(is_published, PATIENCE_S)


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    scratch = Scratch(tmp_path_factory.mktemp("daemon")).configure({})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", "from eval_platform.cli import main; main()", "ui", "--port", str(port)]
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(scratch.root / "hf")}
    with subprocess.Popen(
        command, cwd=scratch.root, env=os.environ | offline, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any(line.startswith("Watching") for line in process.stderr)
            yield Ui(scratch, f"http://127.0.0.1:{port}", process)
        finally:
            process.terminate()


def test_the_schedule_evaluates_real_checkpoints_with_lm_eval(ui):
    if not (lm_eval := os.environ.get("EVAL_PLATFORM_LM_EVAL") or shutil.which("lm_eval")):
        pytest.skip("lm_eval is not on the PATH; set EVAL_PLATFORM_LM_EVAL to the program")
    trainer = [Path(lm_eval).with_name("python"), Path(__file__).with_name("train_tiny_model.py")]
    subprocess.run(trainer, cwd=ui.scratch.root, check=True)
    arguments = "--model hf --model_args pretrained={checkpoint} --device cpu --include_path tasks --tasks {task}"
    command = [lm_eval, *arguments.split(), "--log_samples", "--output_path", "{output}"]
    series = {"pattern": "run/checkpoint-*", "tasks": ["parity"], "schedule": "* * * * *", "quiet_s": 1, "retries": 0}
    ui.scratch.configure({"checkpoints": {"tiny": series | {"command": command, "concurrency": 2}}})

    def have_ended():
        statuses = [run["status"] for run in ui.runs("evaluate_checkpoints")]
        assert "FAILURE" not in statuses, ui.scratch.cli("status").stdout
        return statuses == ["SUCCESS", "SUCCESS"]

    wait_for(have_ended, PATIENCE_S)
    ui.wait_until_published(2)
    untrained, trained = ui.scratch.sql("from scores_by_step order by step")
    assert (untrained["model"], untrained["step"], trained["step"], trained["value"]) == ("tiny", 0, 150, 1)
    assert untrained["ci_high"] < trained["ci_low"]
    assert untrained["revision"] != trained["revision"]
    assert ui.scratch.sql("select list(agrees) as agree from reported_metrics") == [{"agree": [True, True]}]
    assert "tiny/checkpoint-150" in ui.scratch.project.report.read_text()
    streamed = "".join(
        path.read_text() for path in ui.scratch.project.derived.glob("dagster/storage/*/compute_logs/*.out")
    )
    assert "[tiny/checkpoint-150 on parity] |parity" in streamed


def test_fifty_arrivals_are_one_batch_and_their_trouble_is_loud(ui, hook):
    scratch, n_before = ui.scratch, len(make_plan(ui.scratch.project).runs)
    (scratch.root / "staged").mkdir()
    for number in range(48):
        scratch.write(f"staged/{number}.jsonl", scored(f"s{number}", "t", range(number), 50, output=str(number)))
    scratch.write("staged/twin.jsonl", scored("twin", "t", range(7), 50, output="7"))
    scratch.write("staged/down.jsonl", [{"system": "down", "task": "t", "item_id": "q0", "status": "infra"}])
    (scratch.root / "staged" / "bad.csv").write_text("system,task,item_id,score\nb,t,1,seven\n")
    scratch.configure({"webhook": {"url": hook.url}})
    (scratch.root / "staged").rename(scratch.project.inbox / "night")
    ui.wait_until_published(n_before + 50)
    assert [run["status"] for run in ui.runs("ingest_inbox")] == ["SUCCESS"]

    def posted():
        return sorted((row["check_name"], row["subject"]) for post in hook.posts for row in post["trouble"])

    expected = [
        ("distinct_outputs", "s7 on t"),
        ("distinct_outputs", "twin on t"),
        ("inbox_readable", "inbox/night/bad.csv"),
        ("not_quarantined", "down on t"),
    ]
    wait_for(lambda: len(posted()) >= len(expected), 120)
    assert posted() == expected
    for _, subject in expected:
        assert subject in scratch.cli("status").stdout
        assert subject in scratch.project.report.read_text()
    query = """{assetNodes {assetKey {path} assetChecksOrError {... on AssetChecks {checks {
        name executionForLatestMaterialization {status}}}}}}"""
    [ledger] = [node for node in ui.ask(query)["assetNodes"] if node["assetKey"]["path"] == ["run_ledger"]]
    checks = ledger["assetChecksOrError"]["checks"]
    failed = {check["name"] for check in checks if check["executionForLatestMaterialization"]["status"] == "FAILED"}
    assert failed >= {name for name, _ in expected}
    for key, status in (("down", "FAILED"), ("s1", "SUCCEEDED")):
        where = f'assetKey: {{path: ["judged_items"]}}, checkName: "not_quarantined", partition: "{key}", limit: 1'
        assert ui.ask(f"{{assetCheckExecutions({where}) {{status}}}}")["assetCheckExecutions"] == [{"status": status}]
    scratch.configure({})
    ui.wait_until_published(n_before + 50)


def test_everything_is_materialised_from_a_browser(ui, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    if not make_plan(ui.scratch.project).runs:
        ui.scratch.ingest(scored("s1", "t", [0], 4))
        ui.wait_until_published(1)
    written_at, outside = ui.scratch.project.report.stat().st_mtime, []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(180_000)
        page.route(
            lambda url: "//127.0.0.1:" not in url, lambda route: (outside.append(route.request.url), route.abort())
        )
        page.goto(f"{ui.url}/asset-groups")
        page.get_by_text("Materialize all").click()
        page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()

        def ended():
            found = ui.ask("{partitionBackfillsOrError {... on PartitionBackfills {results {status}}}}")
            return [row for row in found["partitionBackfillsOrError"]["results"] if row["status"] != "REQUESTED"]

        wait_for(lambda: ui.runs("__ASSET_JOB"), PATIENCE_S)
        page.goto("about:blank")  # the graph is costly to keep drawing
        assert wait_for(ended, PATIENCE_S) == [{"status": "COMPLETED_SUCCESS"}]
        assert ui.scratch.project.report.stat().st_mtime > written_at
        page.goto(f"{ui.url}/assets/marts/leaderboard")
        page.get_by_text("int_scope_points.ci_low").wait_for()
        page.get_by_text("95% interval", exact=True).first.wait_for()
        page.screenshot(path=tmp_path / "leaderboard.png")
        page.goto(f"{ui.url}/assets/report")
        link = page.locator('a[href^="http://127.0.0.1"][target="_blank"]').first.get_attribute("href")
        assert page.goto(link).body() == ui.scratch.project.report.read_bytes()
    assert outside == []


def test_it_listens_on_loopback_alone_runs_once_and_leaves_nothing_behind(ui):
    assert f"already running for this project, at {ui.url}" in ui.scratch.cli("ui").stderr
    family = psutil.Process(ui.process.pid).children(recursive=True)
    sockets = [
        each for each in psutil.net_connections() if each.pid in {ui.process.pid, *(child.pid for child in family)}
    ]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    ui.process.send_signal(signal.SIGINT)
    assert ui.process.wait(60) == 0
    wait_for(lambda: all(has_ended(child.pid) for child in family))
