"""From one run's rows to its judged trials and per-item values."""
