"""Comparisons of two systems, release gates, and the record of what was decided."""
