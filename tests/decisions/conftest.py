import pytest

from eval_platform.database import connect, records
from eval_platform.decisions.cases import Terms, open_case
from eval_platform.decisions.catalog import Catalog
from eval_platform.decisions.deciding import decide
from eval_platform.publishing.landing.runs import sources
from eval_platform.store.decisions import read_record
from tests.projects import Scratch

TABLES = {"runs": "runs", "suite_weights": "suite_members", "check_results": "check_results"}


class Audited:
    """A project's scored runs, with the three tables that comparisons and gates read, and no dbt run."""

    def __init__(self, scratch):
        self.scratch, self.ledger, db = scratch, scratch.audit(), connect()
        landed = sources(self.ledger)
        for table, source in TABLES.items():
            db.execute(f"create table {table} as from {records(landed[source].rows, landed[source].columns)}")
        self.plan, self.catalog = self.ledger.plan, Catalog(db, scratch.project)

    def case(self, gate, candidate):
        record = read_record(self.plan.project.store)
        return open_case(self.plan, self.catalog, record, Terms.configured(self.plan, gate), candidate)

    def decide(self, gate, candidate):
        return decide(self.case(gate, candidate)).as_dict()


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """From a config and rows, or from a project as it stands."""

    def make(config, rows=None):
        if isinstance(config, Scratch):
            return Audited(config)
        scratch = Scratch(tmp_path_factory.mktemp("gated")).configure(config)
        scratch.ingest(rows)
        return Audited(scratch)

    return make
