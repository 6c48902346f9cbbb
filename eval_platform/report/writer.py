"""Write the report."""

from pathlib import Path

from eval_platform import __version__
from eval_platform.config.model import Config
from eval_platform.database import connect
from eval_platform.report.published import Published
from eval_platform.report.rendering import render_blocks, render_page
from eval_platform.report.sections import checks, leaderboard
from eval_platform.report.summary import summarise
from eval_platform.store.files import write_atomically


def write_report(warehouse: Path, target: Path, config: Config) -> None:
    """Draw the published warehouse as one HTML file that needs nothing else."""
    with connect(warehouse, read_only=True) as db:
        published = Published(db, config)
        sections = [module.section(published) for module in (leaderboard, checks)]
        drawn = [(section, html) for section in sections if (html := render_blocks(section.blocks, 1_000_000))]
        page = render_page(
            title=config.report.title, version=__version__, summary=summarise(published), sections=drawn, examples=[]
        )
    write_atomically(target, page)
