"""The layout of stored rows, which every log is read into."""

from dataclasses import dataclass

from eval_platform.readers.protocol import RunHeader

TOKEN_COLUMNS = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")

# What a log says about a trial. `choices`, `tags`, `metrics` and `details` hold JSON text.
TRIAL_COLUMNS: dict[str, str] = {
    "item_id": "VARCHAR",
    "trial": "VARCHAR",
    "is_logged": "BOOLEAN",
    "input": "VARCHAR",
    "output": "VARCHAR",
    "reference": "VARCHAR[]",
    "choices": "VARCHAR",
    "answer_type": "VARCHAR",
    "score": "DOUBLE",
    "status": "VARCHAR",
    "confidence": "DOUBLE",
    "finish_reason": "VARCHAR",
    "error": "VARCHAR",
    **dict.fromkeys(TOKEN_COLUMNS, "BIGINT"),
    "api_calls": "BIGINT",
    "retries": "BIGINT",
    "tool_calls": "BIGINT",
    "latency_s": "DOUBLE",
    "queue_s": "DOUBLE",
    "is_cache_hit": "BOOLEAN",
    "cost_usd": "DOUBLE",
    "split": "VARCHAR",
    "created_at": "TIMESTAMP",
    "tags": "VARCHAR",
    "metrics": "VARCHAR",
    "details": "VARCHAR",
}
HASH_COLUMNS: dict[str, str] = dict.fromkeys(("input_hash", "prompt_hash", "output_hash"), "UBIGINT")
ROW_COLUMNS: dict[str, str] = {"rows_key": "VARCHAR", **TRIAL_COLUMNS, **HASH_COLUMNS}


@dataclass
class LoggedRun:
    """One system on one task, whose rows are in `<rows_key>.parquet`."""

    header: RunHeader
    rows_key: str
    rows_digest: str
    """The same for the same rows, in any order and from any file format."""
    n_rows: int
