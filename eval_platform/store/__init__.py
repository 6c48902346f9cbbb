"""The record of a project: originals by content hash, and their order of arrival."""
