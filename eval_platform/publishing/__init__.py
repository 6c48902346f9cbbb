"""The end of a build: audit every run, build the marts, and publish them with the decisions and the report."""
