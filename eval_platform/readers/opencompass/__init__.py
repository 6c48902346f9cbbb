"""Run folders of OpenCompass."""

from eval_platform.readers.opencompass.reader import OpenCompassReader

__all__ = ["OpenCompassReader"]
