"""Intervals and tests, computed from sums."""
