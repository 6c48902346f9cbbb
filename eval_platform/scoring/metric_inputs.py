"""What decides a task's metrics besides its config, as values to hash. It imports nothing heavy."""

from eval_platform.config.lock import Lock
from eval_platform.config.model import Config
from eval_platform.project import Project


def metric_inputs(task: str, config: Config, lock: Lock, project: Project) -> object:
    return None
