import csv
import json
import os

import pytest
from pytest import approx  # noqa: PT013

from eval_platform.config.model import Config
from eval_platform.judges.model.client import Reply
from eval_platform.metrics import neural
from eval_platform.metrics.claims import sentences
from eval_platform.metrics.protocol import MetricError

MODEL = {"base_url": "http://127.0.0.1:1/v1", "model": "literal"}
PASSAGES = ["Rain is wet.", "Paris is in France. Paris is large.", "The Seine is a river."]
ROW = {
    "input": "Tell me of Paris.",
    "output": "Paris is in France. Paris is cold. Paris is large. Paris is new.",
    "reference": ["Paris is in France. The Seine is a river. Paris is old."],
    "contexts": PASSAGES,
}


class LiteralClient:
    """Splits at full stops, and holds a claim supported if the evidence has it word for word."""

    def ask(self, instructions, rows, form):
        return [self.reply(row, form) for row in rows]

    def reply(self, row, form):
        if "outage" in json.dumps(row):
            return Reply(None, "status 503")
        if "text" in row:
            return Reply(form(claims=sentences(row["text"])))
        if "claim" in row:
            return Reply(form(reason="", supported=any(row["claim"] in text for text in row["evidence"])))
        return Reply(form(reason="", grade=4))


@pytest.fixture
def judged(measured):
    return lambda *rows: measured(rows, run={"config": Config(judge_model=MODEL), "client": LiteralClient()})


def test_claims_through_the_judge_model(judged):
    run = judged(ROW | {"messages": []})
    assert run["faithfulness"] == 2 / 4
    assert run["context_recall"] == approx(2 / 3)
    assert run["context_precision"] == approx((1 / 2 + 2 / 3) / 2)
    assert run["answer_correctness"] == approx(2 / (4 + 3))
    assert run["answer_relevancy"] == run["trajectory_score"] == 0.75


def test_a_judge_that_repeats_memerags_labels_gives_its_faithfulness(measured, published):
    answers = list(map(json.loads, (published / "rag/memerag_ext_en.jsonl").read_bytes().splitlines()))
    rows, claims, supported = [], {}, {}
    for answer in answers:
        own = [part["sentence"] for part in answer["answer"]]
        rows.append({"output": " ".join(own), "contexts": answer["context"]})
        claims[" ".join(own)] = own
        for part in answer["answer"]:
            supported[part["sentence"], answer["context"][0]["text"]] = part["factuality"].count("Supported") >= 3

    class Majority(LiteralClient):
        def reply(self, row, form):
            if "text" in row:
                return Reply(form(claims=claims[row["text"]]))
            return Reply(form(reason="", supported=supported[row["claim"], row["evidence"][0]]))

    with (published / "expected.csv").open() as file:
        (figure,) = (row for row in csv.DictReader(file) if row["metric"] == "faithfulness_mean_over_answers")
    run = measured(rows, run={"config": Config(judge_model=MODEL), "client": Majority()})
    assert run["faithfulness"] == approx(float(figure["value"]), abs=float(figure["tolerance"]))


def test_the_best_reference_counts(judged):
    assert judged(ROW | {"reference": ["Nothing is here.", ROW["output"]]})["answer_correctness"] == 1


def test_a_failed_call_gives_no_value_rather_than_zero(judged):
    run = judged(ROW, ROW | {"contexts": ["outage"]})
    assert list(run.result("faithfulness").means) == ["0"]
    assert run.run.failed_calls
    with pytest.raises(MetricError, match="status 503"):
        judged(ROW | {"contexts": ["outage"]}).result("faithfulness")


def test_passage_ids_need_no_model(measured):
    by_list = {"context_ids": ["a", "b", "c", "b"], "relevant_ids": ["a", "c", "x", "y"]}
    by_object = {"contexts": [{"id": name, "text": "…"} for name in "abc"], "relevant_ids": '["a", "c", "x", "y"]'}
    for row in (by_list, by_object):
        run = measured([row])
        assert [run["context_recall"], run["context_precision"]] == approx([0.5, (1 + 2 / 3) / 2])


def test_private_text_is_not_sent(measured):
    config = Config(judge_model=MODEL, tasks={"secret": {"private": True}})
    with pytest.raises(MetricError, match="private"):
        measured([ROW], run={"config": config, "task_name": "secret"}).result("faithfulness")
    with pytest.raises(MetricError, match="needs `judge_model`, or a local model"):
        measured([ROW]).result("faithfulness")


def test_sentences():
    text = "J. K. Lee paid $3.50 in 1999. Was it fair? 今天很好。明天呢？"
    assert sentences(text) == ["J. K. Lee paid $3.50 in 1999.", "Was it fair?", "今天很好。", "明天呢？"]


def test_a_missing_extra_says_what_to_install(measured, monkeypatch):
    monkeypatch.setattr(neural, "find_spec", lambda name: None)
    with pytest.raises(MetricError, match=r"pip install 'eval-platform\[neural\]'"):
        measured([ROW]).result("bertscore")


ENCODER = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture
def encoder(tmp_path):
    pytest.importorskip("onnxruntime")
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(ENCODER, "onnx/model.onnx")
    except OSError:
        pytest.skip("the encoder cannot be downloaded")
    return ENCODER


# From bert-score 0.3.13 on sentence-transformers/all-MiniLM-L6-v2.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("layer", "expected"), [(None, [0.7380639, 0.8771122, 0.7030668]), (4, [0.8190851, 0.9216503, 0.7282575])]
)
def test_bertscore_agrees_with_its_reference_library(measured, encoder, layer, expected):
    rows = [
        {"output": "The cat sat on the mat.", "reference": "A cat was sitting on the rug."},
        {"output": "今天天气很好", "reference": "今天天气不错"},
        {"output": "Prices rose sharply in March.", "reference": ["It rained.", "In March, prices went up a lot."]},
    ]
    run = measured(rows, local_models={"bertscore": encoder, "bertscore_layer": layer})
    assert [mean.total for mean in run.result("bertscore").means.values()] == approx(expected, abs=1e-5)


@pytest.mark.slow
def test_local_relevancy_tells_an_answer_from_a_digression(measured, encoder):
    rows = [{"input": "Where is Paris?", "output": text} for text in ("Paris is in France.", "I like green tea.")]
    answer, digression = measured(rows, local_models={"embedding": encoder}).result("answer_relevancy").means.values()
    assert answer.total > 0.6 > 0.2 > digression.total


@pytest.mark.slow
@pytest.mark.skipif("EVAL_PLATFORM_NLI_MODEL" not in os.environ, reason="names an ONNX NLI model")
def test_local_faithfulness(measured):
    row = {"output": "A man is eating. The man is asleep.", "contexts": ["Rain is wet.", "A man eats food today."]}
    assert measured([row], local_models={"nli": os.environ["EVAL_PLATFORM_NLI_MODEL"]})["faithfulness"] == 0.5
