from importlib.resources import files
from pathlib import Path

import click

from eval_platform.cli.options import current_project, project_option
from eval_platform.cli.terminal import say
from eval_platform.store.files import write_atomically


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@project_option
def init(folder: Path | None) -> None:
    """Write a commented evals.yaml and an inbox/."""
    from eval_platform.config.schema import schema_text

    project = current_project(folder)
    with project.exclusive():
        write_atomically(project.derived / "evals.schema.json", schema_text())
    project.inbox.mkdir(parents=True, exist_ok=True)
    if project.config_file.exists():
        say(f"{project.config_file} is there already, and was left as it is.")
        return
    write_atomically(project.config_file, files("eval_platform.config").joinpath("template.yaml").read_bytes())
    say(f"Wrote {project.config_file}. Next: eval-platform ingest PATH")
