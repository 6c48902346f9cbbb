"""What people read: the warehouse and the report."""

import dagster as dg

from eval_platform.pipeline.outputs import ensure_published, ensure_report
from eval_platform.progress import report_progress

from .marts import marts
from .resources import ProjectResource


@dg.asset(deps=[key for key in marts.keys if key.path[0] == "marts"], group_name="published", kinds={"duckdb"})
def warehouse(project: ProjectResource) -> dg.MaterializeResult[None]:
    """The read-only DuckDB file that analysts query. It is replaced only by marts that passed the whole audit."""
    with project.planned() as plan:
        report_progress("Publishing the warehouse")
        copy = ensure_published(plan)
    metadata = {"path": dg.MetadataValue.path(plan.project.warehouse)}
    return dg.MaterializeResult(data_version=dg.DataVersion(copy.publish_key), metadata=metadata)


@dg.asset(deps=[warehouse], group_name="published", kinds={"html"})
def report(project: ProjectResource) -> dg.MaterializeResult[None]:
    """One HTML file that opens offline, written from the published warehouse."""
    with project.planned() as plan:
        report_progress("Writing the report")
        copy = ensure_report(plan)
    metadata = {"path": dg.MetadataValue.path(plan.project.report)}
    return dg.MaterializeResult(data_version=dg.DataVersion(copy.publish_key), metadata=metadata)
