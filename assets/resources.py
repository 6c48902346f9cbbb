"""The project that the assets work on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from eval_platform.pipeline.plan import Plan, make_plan
from eval_platform.project import PROJECT_VARIABLE, Project


class ProjectResource(dg.ConfigurableResource["ProjectResource"]):
    """By default the project in EVAL_PLATFORM_PROJECT, else the one in the working directory."""

    root: str = ""

    def get(self) -> Project:
        return Project(Path(self.root or os.environ.get(PROJECT_VARIABLE, ".")).resolve())

    @contextmanager
    def planned(self) -> Iterator[Plan]:
        """The plan as it stands, with other writers held off. Dagster's pools cannot promise that; a file lock can."""
        project = self.get()
        with project.exclusive():
            yield make_plan(project)
