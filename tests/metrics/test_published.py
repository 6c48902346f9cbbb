"""Other people's outputs go through ingest and one build, and must give the figures that they published."""

import csv
import gzip
import json
import shutil
from collections import defaultdict

import pytest
from pytest import approx  # noqa: PT013

from tests.projects import Scratch

pytestmark = pytest.mark.slow

ECG_LABELS = ["1dAVb", "RBBB", "LBBB", "SB", "AF", "ST"]
ECG_THRESHOLDS = dict(zip(ECG_LABELS, [0.124, 0.07, 0.05, 0.278, 0.390, 0.174], strict=True))
ECG_CLASSES = {"labels": ECG_LABELS, "multi_label": True}
COCO = {"AP": "map", "AP50": "map_50", "AP75": "map_75", "AR1": "mar_1", "AR10": "mar_10", "AR100": "mar_100"}
COCO |= {f"A{k}_{size}": f"ma{k.lower()}_{size}" for k in "PR" for size in ("small", "medium", "large")}
# The sources' names for metrics, once `_pct` and the like are taken off.
OUR_NAMES = COCO | {
    "prompt_strict": "score",
    "resolved": "score",
    "ece_10_equal_width_bins": "ece",
    "subset_accuracy": "accuracy",
    "bradley_terry_strength_sum_to_1": "bradley_terry",
    "sentences_supported_by_majority": "supported",
    "faithfulness_mean_over_answers": "supported_share",
}
AVERAGED_F1 = ["f1_micro", "f1_macro", "f1_weighted", "f1_samples"]
RANKING = [f"{name}_{average}" for name in ("roc_auc", "average_precision") for average in ("micro", "macro")]
AGENT = ["tool_call_count", "tool_selection_accuracy", "tool_argument_accuracy", "invalid_action_rate"]
# Each folder's figures that are metrics of ours, and how many there are. The rest are tests and correlations.
EXPECTED = {
    "ifeval": 63,
    "agents": 8,
    "pairwise": 142,
    "detection": 24,
    "summarisation": 16,
    "translation": 15,
    "code": 27,
    "classification": 84,
    "rag": 2,
    "quality_cost": 54,
    "contamination": 8,
}
NOT_METRICS = ("cohen_kappa", "fleiss", "mcnemar", "pearson", "spearman", "standard_error", "clopper", "gsm", "perf")
KNOWN_MISS = ("gpt-4-2023-11", "prompt_loose_pct_paper")


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def lines(path):
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def objects(path):
    return list(map(json.loads, lines(path)))


def instructions(data, scratch):
    prompts = objects(data / "ifeval/en_input_data.jsonl")
    scratch.write("ifeval.jsonl", [{"item_id": p["key"], "input": p["prompt"]} | p for p in prompts])
    keys = {prompt["prompt"]: prompt["key"] for prompt in prompts}
    for path in data.glob("ifeval/responses/*.jsonl"):
        rows = [{"item_id": keys.get(r["prompt"]), "output": r["response"] or ""} for r in objects(path)]
        yield "ifeval", {"judge": "ifeval", "dataset": "ifeval.jsonl"}, path.stem, [r for r in rows if r["item_id"]]
    for way in ("strict", "loose"):
        met = defaultdict(lambda: defaultdict(list))
        for row in table(data / "ifeval/verdicts.csv"):
            met[row["system"]][row["key"]].append(int(row[way]))
        for system, items in met.items():
            rows = [{"item_id": key, "constraints": own} for key, own in items.items()]
            yield way, {"metrics": ["constraints_strict", "constraints_met"]}, system, rows


def trials(data, scratch):
    rows = [
        {"item_id": r["task_id"], "trial": r["trial"], "score": r["reward"], "messages": r["traj"], "info": r["info"]}
        for r in objects(data / "agents/tau_bench_airline_gpt-4o.jsonl")
    ]
    metrics = [*(f"pass{sign}{k}" for sign in "@^" for k in range(1, 5)), *AGENT]
    yield "airline", {"metrics": metrics, "metric_fields": {"expected_calls": "info.task.actions"}}, "gpt-4o", rows
    for row in table(data / "code/cruxeval_output_samples.csv"):
        rows = [{"item_id": row["item"], "trial": n, "score": int(o == "P")} for n, o in enumerate(row["outcomes"])]
        yield "crux", {"metrics": ["pass@1", "pass@5"]}, f"{row['system']} temperature={row['temperature']}", rows
    for row in table(data / "quality_cost/humaneval_agents.csv"):
        trial = {"item_id": row["task_id"], "trial": row["run"], "score": row["solved"]}
        yield "seeds", {"metrics": ["seed_sd"]}, row["system"], [trial]
    for row in table(data / "quality_cost/swebench_verified_bash_only.csv"):
        yield "swebench", {}, row["system"], [{"item_id": row["instance_id"], "score": row["resolved"]}]


def code(data, scratch):
    problems = map(json.loads, gzip.decompress((data / "code/HumanEval.jsonl.gz").read_bytes()).splitlines())
    fields = ("prompt", "test", "entry_point")
    scratch.write("humaneval.jsonl", [{"item_id": p["task_id"]} | {name: p[name] for name in fields} for p in problems])
    rows = [
        {"item_id": r["task_id"], "trial": r["run"], "output": r["solution"], "is_solved": r["is_solved"]}
        for r in objects(data / "code/humaneval_gpt-3.5-turbo-0125_generations.jsonl")
    ]
    task = {"dataset": "humaneval.jsonl", "metrics": ["pass@1", "pass@5", "pass^5"]}
    yield "humaneval", task | {"score_from": "is_solved"}, "gpt-3.5-turbo-0125", rows
    if shutil.which("bwrap"):
        yield "executed", task | {"judge": "tests", "sandbox": {"enabled": True}}, "gpt-3.5-turbo-0125", rows


def text(data, scratch):
    for path in data.glob("translation/*.hyp.*"):
        _, pair, _, system, language = path.name.split(".")
        both = [lines(path.with_name(f"generaltest2022.{pair}.ref.{name}.{language}")) for name in "AB"]
        for suffix, references in (("A", both[:1]), ("all", both)):
            segments = enumerate(zip(lines(path), *references, strict=True))
            rows = [{"item_id": n, "output": output, "reference": own} for n, (output, *own) in segments]
            yield f"{pair}-{suffix}", {"judge": "logged", "metrics": ["bleu", "chrf"]}, f"{pair} {system}", rows
    task = {"judge": "logged", "metrics": ["rouge1", "rouge2", "rougeL", "rougeLsum"]}
    for r in objects(data / "summarisation/realsumm.jsonl"):
        row = {"item_id": r["doc_id"], "output": r["summary"], "reference": r["reference"]}
        yield "summaries", task, r["system"], [row]
    for r in objects(data / "rag/memerag_ext_en.jsonl"):
        supported = [int(sentence["factuality"].count("Supported") >= 3) for sentence in r["answer"]]
        row = {"item_id": r["query_id"], "output": "", "supported": supported}
        row["supported_share"] = sum(supported) / len(supported)
        yield "memerag", {"metrics": ["supported", "supported_share"]}, "five annotators", [row]


def labels(data, scratch):
    task = {"metrics": ["ece", "accuracy", "f1_macro", "f1_weighted", "brier_top_label"], "answer_type": "label"}
    for path in data.glob("classification/calibration/*.csv"):
        rows = [
            {"item_id": n, "output": r["pred_label"], "reference": r["true_label"], "confidence": r["confidence"]}
            for n, r in enumerate(table(path))
        ]
        yield path.stem, task, path.stem, rows
    folder = data / "classification/multilabel_ecg"

    def marked(name):
        return [[label for label in ECG_LABELS if row[label] == "1"] for row in table(folder / f"{name}.csv")]

    gold = marked("gold_standard")
    task = {"judge": "logged", "classes": ECG_CLASSES, "metrics": [*AVERAGED_F1, "hamming_loss", "accuracy"]}
    for system in ("dnn", "cardiology_residents", "emergency_residents"):
        rows = [{"item_id": n, "output": ", ".join(own), "reference": gold[n]} for n, own in enumerate(marked(system))]
        yield "ecg", task, system, rows
    rows = [
        {"item_id": n, "probabilities": {label: float(p) for label, p in row.items()}, "reference": gold[n]}
        for n, row in enumerate(table(folder / "dnn_probabilities.csv"))
    ]
    classes = ECG_CLASSES | {"threshold": {"fixed": ECG_THRESHOLDS}}
    yield "ecg-probabilities", {"classes": classes, "metrics": [*RANKING, *AVERAGED_F1]}, "dnn", rows
    for row in table(data / "contamination/cifar10_original_vs_new.csv"):
        for system in list(row)[3:]:
            trial = {"item_id": row["index"], "output": row[system], "reference": row["label"]}
            yield row["test_set"], {"judge": "logged", "metrics": ["accuracy"]}, system, [trial]


@pytest.fixture(scope="module")
def project(published, tmp_path_factory):
    scratch, tasks, logs = Scratch(tmp_path_factory.mktemp("published")), {}, defaultdict(list)
    for source in (instructions, trials, code, text, labels):
        for task, settings, system, rows in source(published, scratch):
            tasks[task] = settings
            logs[task] += [{"system": system, "task": task} | row for row in rows]
    boxes = {name: {"metrics": list(COCO.values())} for name in ("instances_val2014_100", "voc100_ground_truth")}
    scratch.configure({"tasks": tasks | boxes | {"alpaca_eval_2_annotations": {"slice_by": []}}})
    for rows in logs.values():
        scratch.ingest(rows)
    for name in ("llmfao.csv", "alpaca_eval_2_annotations.csv"):
        scratch.ingest(published / "pairwise" / name)
    scratch.ingest(published / "detection/instances_val2014_fakebbox100_results.json", system="fakebbox100")
    scratch.ingest(published / "detection/voc100_detections.json", system="voc100")
    return scratch.build(report=True)


@pytest.fixture(scope="module")
def figures(project):
    rows = project.sql(
        """select task, system, metric, value from slice_metrics where slice_key = 'all'
        union all select task, system, metric || '[' || label || ']', value from class_metrics
        union all select task, system || ' ' || seed, 'accuracy', score from seed_scores
        union all select task, system, 'n_wins', count(*) filter (score > 0.5) from judged_items group by all
        union all select task, system, 'n_draws', count(*) filter (score = 0.5) from judged_items group by all"""
    )
    return {(row["task"], row["system"], row["metric"]): row["value"] for row in rows}


def ours(row):
    """The task and metric that must give a row of `expected.csv`, and the source's scale."""
    path, name = row["path"], row["metric"]
    scale = 100 if "_pct" in name or name == "win_rate" else 1
    name = name.replace("_pct", "").removesuffix("_paper").removesuffix("_f_mean")
    if path.endswith("verdicts.csv"):
        level, way = name.split("_")
        return way, "constraints_strict" if level == "prompt" else "constraints_met", scale
    if path.startswith("translation"):
        return f"{row['system'][:5]}-{name[5:]}", name[:4], scale
    if path.startswith("contamination"):
        return name.partition("[")[2][:-1], "accuracy", scale
    tasks = {
        "responses": "ifeval",
        "tau_bench": "airline",
        "llmfao": "llmfao",
        "alpaca": "alpaca_eval_2_annotations",
        "fakebbox": "instances_val2014_100",
        "voc100": "voc100_ground_truth",
        "realsumm": "summaries",
        "crux": "crux",
        "generations": "humaneval",
        "probabilities": "ecg-probabilities",
        "ecg": "ecg",
        "memerag": "memerag",
        "humaneval_agents": "seeds",
        "swebench": "swebench",
        "calibration": row["system"],
    }
    return next(task for part, task in tasks.items() if part in path), OUR_NAMES.get(name, name), scale


def misses(rows, figures):
    found = []
    for row in rows:
        task, metric, scale = ours(row)
        seen = figures.get((task, row["system"], metric))
        if seen is None or abs(seen * scale - float(row["value"])) > float(row["tolerance"]) + 1e-12:
            found.append((row["system"], row["metric"], row["value"], seen))
    return found


@pytest.mark.parametrize("folder", EXPECTED)
def test_published_figures(published, figures, folder):
    rows = [
        row
        for row in table(published / "expected.csv")
        if row["path"].startswith(folder) and row["agrees"] != "no" and not row["metric"].startswith(NOT_METRICS)
        if folder != "quality_cost" or row["metric"] in ("accuracy", "resolved_pct")
        if (row["system"], row["metric"]) != KNOWN_MISS
    ]
    assert misses(rows, figures) == []
    assert len(rows) == EXPECTED[folder]


@pytest.mark.xfail(strict=True, reason="79.85, not 79.30 ± 0.4: the usual checker counts a random letter for one #")
def test_the_ifeval_papers_loose_figure(published, figures):
    rows = [row for row in table(published / "expected.csv") if (row["system"], row["metric"]) == KNOWN_MISS]
    assert misses(rows, figures) == []


def test_every_run_is_published_with_all_its_metrics(project):
    assert project.sql("from runs where state <> 'published'") == []
    assert project.sql("from check_results where detail ilike '%the metric%'") == []
    assert project.sql("from slice_metrics where slice_key = 'all' and not value between ci_low and ci_high") == []


def test_chinese_chrf_with_two_references_is_that_of_todays_sacrebleu(figures):
    assert figures["en-zh-all", "en-zh Online-B", "chrf"] == approx(70.3474192431, abs=1e-6)


def test_the_authors_thresholds_give_their_predictions(figures):
    for name in (*AVERAGED_F1, *(f"recall[{label}]" for label in ECG_LABELS)):
        assert figures["ecg-probabilities", "dnn", name] == approx(figures["ecg", "dnn", name])


def test_the_agent_made_the_calls_that_its_source_counts(figures):
    assert figures["airline", "gpt-4o", "tool_call_count"] == approx(1164 / 200)


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_executing_humaneval_again_gives_the_authors_verdicts(project):
    differing = project.sql(
        """select item_id, trial, ours.status, ours.reason
        from judged_items as ours join judged_items as theirs using (item_id, trial)
        where ours.task = 'executed' and theirs.task = 'humaneval' and ours.score <> theirs.score"""
    )
    assert project.sql("select n_trials from runs where task = 'executed'") == [{"n_trials": 820}]
    assert differing == []
