"""What a trial used: tokens, calls, time and money."""

from eval_platform.readers.rows import ROW_COLUMNS, TOKEN_COLUMNS
from eval_platform.scoring.scope import Scope

_LOGGED = (*TOKEN_COLUMNS, "api_calls", "retries", "tool_calls", "latency_s", "queue_s", "is_cache_hit", "cost_usd")
USAGE_COLUMNS = {name: ROW_COLUMNS[name] for name in _LOGGED}


def usage_sql(scope: Scope) -> dict[str, str]:
    """SQL over `judged` for each of `USAGE_COLUMNS`."""
    return {name: name for name in USAGE_COLUMNS}
