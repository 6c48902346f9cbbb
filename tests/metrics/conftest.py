import pytest

from eval_platform.config.model import Task
from eval_platform.metrics import registry
from eval_platform.metrics.intervals import Statistics, interval
from eval_platform.metrics.protocol import JudgedTrial, Run


class Measurer:
    """One run's metrics. A row holds `JudgedTrial`'s attributes, and anything else becomes a field."""

    def __init__(self, rows, run=None, **task):
        trials = []
        for index, row in enumerate(rows):
            known = {key: value for key, value in row.items() if key in JudgedTrial.__slots__}
            if isinstance(known.get("reference"), str):
                known["reference"] = [known["reference"]]
            fields = {key: value for key, value in row.items() if key not in known}
            trials.append(JudgedTrial(**{"item_id": str(index), "fields": fields} | known))
        self.run = Run(trials, Task(**task), **run or {})

    def result(self, name):
        return registry.measure(name, self.run)

    def statistics(self, name, clusters=None):
        return Statistics.from_result(self.result(name), clusters, self.run.root)

    def interval(self, name):
        return interval(self.statistics(name))

    def __getitem__(self, name):
        result = self.result(name)
        if result.means:
            return sum(mean.total for mean in result.means.values()) / sum(m.weight for m in result.means.values())
        statistics = Statistics.from_result(result, root=self.run.root)
        return statistics.sample(statistics.cluster_index()).figures[0]


@pytest.fixture(scope="session")
def measured():
    return Measurer


@pytest.fixture(scope="session")
def published(reference_data):
    return reference_data / "published"
