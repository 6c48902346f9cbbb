"""Agreement of the faithfulness checker with the five people who labelled each sentence of MEMERAG.

python benchmarks/metric_faithfulness.py MEMERAG.jsonl --nli FOLDER_OR_NAME [--sample N]
python benchmarks/metric_faithfulness.py MEMERAG.jsonl --project DIR   # with that project's judge_model
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
import yaml
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score

from eval_platform.config.model import Config, Task
from eval_platform.metrics.claims import Claim, checker_of
from eval_platform.metrics.protocol import Run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
choice = parser.add_mutually_exclusive_group(required=True)
choice.add_argument("--nli")
choice.add_argument("--project", type=Path)
parser.add_argument("--sample", type=int, help="check only this many sentences, drawn with seed 0")
arguments = parser.parse_args()

root = arguments.project or Path()
config = Config() if arguments.nli else Config(**yaml.safe_load((root / "evals.yaml").read_bytes()))
run = Run([], Task(local_models={"nli": arguments.nli}), config, root)
labelled = [
    (Claim(sentence["sentence"], tuple(passage["text"] for passage in row["context"])), sentence["factuality"])
    for row in map(json.loads, arguments.file.read_bytes().splitlines())
    for sentence in row["answer"]
]
if arguments.sample:
    labelled = random.Random(0).sample(labelled, arguments.sample)
verdicts = checker_of(run).verify([claim for claim, _ in labelled])
people, ours = np.array([(votes.count("Supported") >= 3, verdicts[c]) for c, votes in labelled if c in verdicts]).T
print(f"{len(ours)} of {len(labelled)} sentences; supported: people {people.mean():.1%}, checker {ours.mean():.1%}")
print(f"agreement {np.mean(people == ours):.1%}, balanced accuracy {balanced_accuracy_score(people, ours):.1%}")
kappa = stats.bootstrap((people, ours), cohen_kappa_score, paired=True, vectorized=False, n_resamples=1000, rng=0)
low, high = kappa.confidence_interval
print(f"Cohen's kappa {cohen_kappa_score(people, ours):.2f} (95% interval {low:.2f} to {high:.2f})")
