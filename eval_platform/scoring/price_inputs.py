"""What decides costs, as values to hash. It imports nothing heavy."""

from eval_platform.config.model import Config
from eval_platform.project import Project


def price_inputs(config: Config, project: Project) -> object:
    return None
