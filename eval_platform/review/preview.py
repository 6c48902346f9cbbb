"""What the next build would ask the judge model."""

import tempfile
from dataclasses import replace
from pathlib import Path

from eval_platform.errors import UserError
from eval_platform.judges.model.asker import Preview, previewing
from eval_platform.pipeline.judged import ensure_judged
from eval_platform.pipeline.plan import make_plan
from eval_platform.project import Project


def preview_calls(project: Project) -> dict[str, Preview]:
    """By task. Stale runs are scored into a temporary folder, with calls counted instead of made."""
    with project.exclusive(), tempfile.TemporaryDirectory(dir=project.scratch()) as scratch:
        plan = make_plan(project)
        if plan.config.judge_model is None:
            raise UserError("No `judge_model` is configured, so a build calls no model and costs nothing.")
        previews = {}
        for task in filter(lambda name: plan.config.task(name).may_use_model, plan.inputs):
            with previewing() as previews[task]:
                for run in plan.candidates:
                    files, folder = plan.files[run.run_id], Path(scratch) / run.run_id
                    if run.task == task and (not plan.is_judged(run) or files.retry_marker.exists()):
                        plan.files[run.run_id] = replace(files, verdicts=folder / "verdicts.parquet", judged=folder)
                        if problem := ensure_judged(plan, run).problem:
                            raise UserError(f"{run.system} on {task} cannot be judged: {problem}.")
        return previews
