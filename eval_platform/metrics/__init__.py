"""Per-item statistics and the functions that finish their sums."""
