"""From logs to scored runs: ingest, what is stale, and the ledger of every run's state."""
