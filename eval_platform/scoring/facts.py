"""What is known of a scored run without opening its rows."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from eval_platform.metrics import RATINGS
from eval_platform.store.files import write_atomically


@dataclass(frozen=True)
class MetricFacts:
    name: str
    is_rate: bool = True
    higher_is_better: bool = True
    is_mean: bool = True
    """Whether it is a total over a weight, in the values file. Other metrics are in the statistics file."""
    signature: str | None = None

    @property
    def is_rating(self) -> bool:
        return self.name in RATINGS and not self.is_mean


@dataclass
class Facts:
    n_items: int | None = None
    """Distinct logged items, assigned or not."""
    logged_items_hash: str | None = None
    outputs_hash: str | None = None
    n_assigned_items: int | None = None
    n_trials: int | None = None
    trials_per_item: int | None = None
    coverage: float | None = None
    ids_hash: str | None = None
    items_hash: str | None = None
    """The assigned items and their references."""
    prompts_hash: str | None = None
    n_unknown_references: int = 0
    """Assigned items that the log lacks, and whose references nothing else tells."""
    n_changed_references: int = 0
    n_changed_prompts: int = 0
    judge: str | None = None
    judge_version: str | None = None
    score_from: str | None = None
    corrections_hash: str | None = None
    """People's corrected references on the task."""
    recovery: dict[str, Any] | None = None
    """The strict failures that held the right answer, where the rules looked."""
    failures: list[dict[str, Any]] = field(default_factory=list)
    labelled: list[dict[str, Any]] = field(default_factory=list)
    audit: dict[str, Any] | None = None
    cluster_by: str | None = None
    slice_keys: list[str] = field(default_factory=list)
    metrics: list[MetricFacts] = field(default_factory=list)
    primary: str | None = None
    thresholds: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """By class, the fields of `Chosen`."""
    problem: str | None = None
    """Why the run cannot be judged. It then has no trials or values."""
    notices: list[str] = field(default_factory=list)

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps(asdict(self)))

    @classmethod
    def load(cls, path: Path) -> "Facts":
        fields = json.loads(path.read_bytes())
        return cls(**fields | {"metrics": [MetricFacts(**metric) for metric in fields["metrics"]]})
