"""IFEval's verifiable instructions, checked by rule."""

from eval_platform.config.model import Task
from eval_platform.judges.protocol import Judge

# Users pin this. Raise it with every released change that can alter a verdict.
VERSION = "ifeval-1"


def version(task: Task) -> str:
    return VERSION


def make(task: Task) -> Judge:
    from eval_platform.judges.ifeval.judge import InstructionJudge

    return InstructionJudge()
