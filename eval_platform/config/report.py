"""The keys of `evals.yaml` that shape the report."""

from pydantic import Field

from eval_platform.config.base import Section


class Report(Section):
    title: str = Field("Evaluation report", description="The name at the top of the report.")
    item_text: bool = Field(True, description="False leaves every question, reference and output out of the report.")


class ReportProjectKeys(Section):
    report: Report = Field(default_factory=Report, description="What `reports/index.html` shows.")
