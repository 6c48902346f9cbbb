"""COCO's box metrics. pycocotools matches the boxes of each image; the finishing here takes weighted images."""

import io
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from eval_platform.errors import suggest
from eval_platform.metrics.formulas import UNIT, averaged, split_name
from eval_platform.metrics.protocol import JudgedTrial, Measured, MetricError, Run, Settings, listed, number
from eval_platform.stats.bootstrap import Formula
from eval_platform.stats.sums import Floats

Box = dict[str, Any]
_AREAS = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
# Which of the ten IoU thresholds, 0.5 to 0.95, a suffix stands for.
_THRESHOLDS = {"50": slice(0, 1), "75": slice(5, 6)}
_RECALLS = np.linspace(0, 1, 101)
_MOST_DETECTIONS = 100
# AP is biased upwards on few objects, so a class with fewer than this flags the interval.
FEWEST_PER_CLASS = 20


def measure(name: str, run: Run) -> Measured:
    run.require("boxes")
    if not run.has("detections"):
        raise MetricError("needs `detections`, which no trial has")
    images = run.once("images", lambda: run.each(lambda trial: _image(run, trial)))
    if name == "iou":
        return Measured({"measure": name}, means=run.pooled(lambda t: _overlaps(*images[t]) if t in images else None))
    stem, _, only = split_name(name)
    kind, _, variant = stem.partition("_")
    labels = {box["label"] for truths, _ in images.values() for box in truths}
    if only is not None and only not in labels:
        raise MetricError(f"names the unknown class '{only}'. {suggest(only, labels).rstrip('.')}")
    area = variant if variant in _AREAS else "all"
    most = int(variant) if kind == "mar" and variant.isdigit() else _MOST_DETECTIONS
    thresholds = _THRESHOLDS.get(variant, slice(None))
    matches = run.once(("matches", area), lambda: _match(images, area))

    def counts(trial: JudgedTrial) -> dict[str, float] | None:
        if trial not in images:
            return None
        result = {"n": 1.0}
        for label, n_objects, detections in matches[trial]:
            if only in (None, label):
                result[json.dumps([label])] = n_objects
                for rank, (score, outcomes) in enumerate(detections[:most]):
                    result[json.dumps([label, score, trial.item_id, rank, outcomes[thresholds]])] = 1.0
        return result

    iou = f"0.{variant}" if variant in _THRESHOLDS else "0.50:0.95"
    settings = {"measure": "recall" if kind == "mar" else "ap", "iou": iou, "area": area, "most": most, "class": only}
    return Measured(settings, statistics=run.summed(counts))


def _image(run: Run, trial: JudgedTrial) -> tuple[list[Box], list[Box]] | None:
    truths, found = run.field(trial, "boxes"), run.field(trial, "detections")
    if truths is None:
        return None
    detections = [_box(box, "detections") for box in listed(found or [], "detections")]
    return [_box(box, "boxes") for box in listed(truths, "boxes")], detections


def _box(written: Any, name: str) -> Box:
    label = written.get("label", written.get("category_id")) if isinstance(written, Mapping) else None
    if label is None or not isinstance(written.get("bbox"), list) or len(written["bbox"]) != 4:
        raise MetricError(f"each of `{name}` needs a `label` and a `bbox` of x, y, width and height")
    bbox = [number(value, "bbox", low=0 if index > 1 else -np.inf) for index, value in enumerate(written["bbox"])]
    box = {"label": str(label), "bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": 0}
    if name == "detections":
        return box | {"score": number(written.get("score"), "score")}
    area = box["area"] if written.get("area") is None else number(written["area"], "area", low=0)
    return box | {"area": area, "iscrowd": int(bool(written.get("iscrowd")))}


def _overlaps(truths: list[Box], detections: list[Box]) -> tuple[float, float]:
    """The summed IoU of each object with the detection of its class that fits best, one detection to an object."""
    from pycocotools import mask
    from scipy.optimize import linear_sum_assignment

    objects = [box for box in truths if not box["iscrowd"]]
    if not objects or not detections:
        return 0.0, len(objects)
    overlap = mask.iou([box["bbox"] for box in detections], [box["bbox"] for box in objects], [0] * len(objects))
    overlap *= np.array([[found["label"] == box["label"] for box in objects] for found in detections])
    return float(np.nan_to_num(overlap)[linear_sum_assignment(np.nan_to_num(overlap), maximize=True)].sum()), len(
        objects
    )


def _match(
    images: Mapping[JudgedTrial, tuple[list[Box], list[Box]]], area: str
) -> dict[JudgedTrial, list[tuple[str, float, list[tuple[float, str]]]]]:
    """For each image and class: the number of objects, and each detection's score and outcome per IoU threshold.

    An outcome is `t` for a true positive, `f` for a false one, and `-` where COCO ignores the detection.
    """
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    trials, labels = list(images), sorted({box["label"] for sides in images.values() for side in sides for box in side})
    category = {label: index for index, label in enumerate(labels)}
    sides = []
    with redirect_stdout(io.StringIO()):
        for side in (0, 1):
            boxes = [box | {"image_id": index} for index, trial in enumerate(trials) for box in images[trial][side]]
            sides.append(coco := COCO())
            coco.dataset = {
                "images": [{"id": index} for index in range(len(trials))],
                "categories": [{"id": index} for index in range(len(labels))],
                "annotations": [b | {"id": n, "category_id": category[b["label"]]} for n, b in enumerate(boxes, 1)],
            }
            coco.createIndex()
        evaluation = COCOeval(sides[0], sides[1], "bbox")
        evaluation.params.areaRng = [list(_AREAS[area])]
        evaluation.evaluate()
    matches = defaultdict(list)
    cell: Any
    for cell in filter(None, evaluation.evalImgs):
        outcomes = np.where(cell["dtIgnore"], "-", np.where(cell["dtMatches"] > 0, "t", "f")).T
        detections = [(score, "".join(row)) for score, row in zip(cell["dtScores"], outcomes, strict=True)]
        n_objects = float(np.sum(np.asarray(cell["gtIgnore"]) == 0))
        matches[trials[cell["image_id"]]].append((labels[cell["category_id"]], n_objects, detections))
    return matches


def classes_in(keys: Sequence[str]) -> list[str]:
    return sorted({json.loads(key)[0] for key in keys if key != "n"})


def formula(settings: Settings, keys: Sequence[str]) -> Formula:
    """The columns are each class's objects, then its detections by falling score."""
    parsed = {index: json.loads(key) for index, key in enumerate(keys) if key != "n"}
    labels = {label: index for index, label in enumerate(classes_in(keys))}
    columns = np.full(len(keys), -1, np.intp)
    ranked = defaultdict(list)
    for index, (label, *detection) in parsed.items():
        if detection:
            score, item, rank, outcomes = detection
            # COCO breaks ties by image id.
            ranked[label].append(((-score, len(item), item, rank), index, outcomes))
        else:
            columns[index] = labels[label]
    blocks, width = [], len(labels)
    for label in labels:
        own = sorted(ranked[label])
        columns[[index for _, index, _ in own]] = width + np.arange(len(own))
        blocks.append((slice(width, width + len(own)), np.array([list(outcomes) for *_, outcomes in own]).T))
        width += len(own)

    def finish(sums: Floats) -> Floats:
        figures = np.full((max(len(labels), 1), sums.shape[1]), np.nan)
        for index, (block, outcomes) in enumerate(blocks):
            if sums[index].all():
                per_threshold = [_figure(settings["measure"], sums[block], row, sums[index]) for row in outcomes]
                figures[index] = np.mean(per_threshold, axis=0) if per_threshold else 0.0
        return figures if settings.get("average") == "each" else averaged(figures, np.ones_like(figures))

    def weakness(sums: Floats) -> str | None:
        objects = sums[: len(labels)]
        return "rare classes" if np.any((objects > 0) & (objects < FEWEST_PER_CLASS)) else None

    return Formula(columns, max(width, 1), finish, UNIT, is_biased=True, weakness=weakness)


def _figure(measure: str, weights: Floats, outcomes: Any, n_objects: Floats) -> Floats:
    """One class at one IoU threshold: its recall, or its precision averaged over 101 levels of recall."""
    is_hit = outcomes == "t"
    if measure == "recall" or not is_hit.any():
        recall: Floats = weights[is_hit].sum(axis=0) / n_objects
        return recall
    hits = weights[is_hit].cumsum(axis=0)
    offered = (weights * (outcomes != "-")[:, None]).cumsum(axis=0)[is_hit]
    best_onwards = np.maximum.accumulate((hits / offered)[::-1], axis=0)[::-1]
    levels_reached = np.searchsorted(_RECALLS, hits / n_objects, side="right")
    area: Floats = np.sum(best_onwards * np.diff(levels_reached, axis=0, prepend=0), axis=0) / len(_RECALLS)
    return area
