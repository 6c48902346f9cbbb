"""The private DuckDB file that dbt builds, and the published copies of it."""
