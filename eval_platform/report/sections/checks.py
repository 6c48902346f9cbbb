"""What is wrong with the data."""

from eval_platform.report.blocks import Cell, Column, Line, Section, Table
from eval_platform.report.published import Published


def section(published: Published) -> Section:
    checks = published.rows("from check_results where not passed order by check_name, subject")
    lines = [Line([row["check_name"], row["subject"], Cell(row["detail"] or "")]) for row in checks]
    table = Table([Column("Check", "name"), Column("Subject", "text"), Column("Detail", "text")], lines)
    return Section("checks", "Checks", "The checks that failed.", [table], ["check_results"])
