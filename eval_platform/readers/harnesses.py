"""The readers of other harnesses' logs, in the order in which they are asked to recognise a file."""

from eval_platform.readers.coco import CocoReader
from eval_platform.readers.every_eval_ever import EveryEvalEverReader
from eval_platform.readers.helm import HelmReader
from eval_platform.readers.inspect_ai import InspectReader
from eval_platform.readers.lighteval import LightevalReader
from eval_platform.readers.lm_eval import LmEvalReader
from eval_platform.readers.openai_batch import OpenAIBatchReader
from eval_platform.readers.opencompass import OpenCompassReader
from eval_platform.readers.promptfoo import PromptfooReader
from eval_platform.readers.protocol import Reader
from eval_platform.readers.votes import VotesReader

HARNESS_READERS: tuple[Reader, ...] = (
    InspectReader(),
    LightevalReader(),
    HelmReader(),
    OpenCompassReader(),
    LmEvalReader(),
    PromptfooReader(),
    EveryEvalEverReader(),
    OpenAIBatchReader(),
    VotesReader(),
    CocoReader(),
)
