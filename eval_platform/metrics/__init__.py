"""Per-item statistics and the functions that finish their sums."""

# These depend on the votes of all systems at once, so no run has a value on its own.
RATINGS = ("bradley_terry", "elo")
