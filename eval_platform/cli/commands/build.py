import sys

import click

from eval_platform.cli.options import current_project, project_option


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 if any run is quarantined.")
@project_option
def build(strict: bool) -> None:
    """Bring the warehouse and the report up to date.

    Only stale work is redone. A suite or gate that differs from its frozen version blocks publishing.
    """
    from eval_platform.cli.building import build_project
    from eval_platform.cli.summary import show_summary
    from eval_platform.errors import UserError

    project = current_project()
    if not (project.store.is_dir() or project.config_file.exists()):
        raise UserError(f"There is no project in {project.root}. Start one with `eval-platform ingest PATH` or `init`.")
    build_project(project)
    if show_summary(project) and strict:
        sys.exit(1)
