"""The readers of other harnesses' logs, in the order in which they are asked to recognise a file."""

from eval_platform.readers.inspect_ai import InspectReader
from eval_platform.readers.lm_eval import LmEvalReader
from eval_platform.readers.protocol import Reader

HARNESS_READERS: tuple[Reader, ...] = (InspectReader(), LmEvalReader())
