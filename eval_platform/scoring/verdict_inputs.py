"""What decides a task's verdicts, as values to hash. It imports nothing heavy."""

from eval_platform.config.model import Config
from eval_platform.hashing import code_digest
from eval_platform.judges.registry import judge_version
from eval_platform.project import Project


def verdict_inputs(task: str, config: Config, project: Project) -> object:
    """A change here sends every stored output of the task to the judge again."""
    name = config.task(task).judge
    return name, judge_version(name or "cascade", task, config, project.root), code_digest("judges", "scoring")


def label_inputs(task: str, config: Config, project: Project) -> object:
    """A change here rescores the task's runs from their stored verdicts."""
    return None
