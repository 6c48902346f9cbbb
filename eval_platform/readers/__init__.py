"""Logs and tables, read into one row layout."""
