"""From evaluation logs to a checked warehouse, intervals that hold, and release gates."""

__version__ = "0.1.0"
