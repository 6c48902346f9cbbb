"""Rows as metadata for the Dagster UI."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

MAX_ROWS = 200


def table(rows: Sequence[Mapping[str, Any]]) -> dg.TableMetadataValue:
    """A table, not Markdown, so that users' text stays text."""
    columns = [dg.TableColumn(name) for name in (rows[0] if rows else ())]
    cells = [{name: None if value is None else str(value) for name, value in row.items()} for row in rows[:MAX_ROWS]]
    return dg.MetadataValue.table([dg.TableRecord(row) for row in cells], dg.TableSchema(columns))
