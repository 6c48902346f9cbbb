"""Tables that are published straight from the store, with no dbt run. It imports nothing heavy."""

from eval_platform.project import Project


def records_key(project: Project) -> object:
    """Changes when a record does."""
    return None


def record_tables(project: Project) -> dict[str, str]:
    """A query per table of schema `main`. Each is described as a table of the dbt source `records`."""
    return {}
