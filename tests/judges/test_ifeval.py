import csv
import json

import pytest

from eval_platform.config.model import Task
from eval_platform.judges import ifeval
from eval_platform.judges.ifeval.instructions import INSTRUCTIONS
from eval_platform.judges.ifeval.text import count_sentences
from eval_platform.judges.protocol import Case

ENGLISH = "the weather is fine today and we are going for a walk"
# An instruction, its arguments, a text that follows it and one that does not.
EXAMPLES = [
    ("keywords:existence", {"keywords": ["c++", "sun"]}, "Sunny C++", "sun and c"),
    ("keywords:frequency", {"keyword": "go", "frequency": 2, "relation": "at least"}, "Go, go", "go"),
    ("keywords:forbidden_words", {"forbidden_words": ["cat"]}, "category", "A Cat."),
    ("keywords:letter_frequency", {"letter": "#", "let_frequency": 2, "let_relation": "less than"}, "#a", "##"),
    ("language:response_language", {"language": "de"}, "Das Wetter ist heute schön und wir gehen spazieren.", ENGLISH),
    ("length_constraints:number_sentences", {"num_sentences": 2, "relation": "less than"}, "Dr. Li left.", "Hi. Go!"),
    ("length_constraints:number_paragraphs", {"num_paragraphs": 2}, "a\n***\nb\n***", "a *** *** b"),
    ("length_constraints:number_words", {"num_words": 3.0, "relation": "at least"}, "one two three", "one two"),
    (
        "length_constraints:nth_paragraph_first_word",
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "then"},
        'First.\n\n"Then, more."',
        "Then.\n\nMore.",
    ),
    ("detectable_content:number_placeholders", {"num_placeholders": 2}, "[name] at [place]", "[name]"),
    ("detectable_content:postscript", {"postscript_marker": "P.S."}, "Bye.\np. s. Call.", "Bye. PS"),
    ("detectable_format:number_bullet_lists", {"num_bullets": 2}, "**List**\n* a\n  - b", "* a"),
    ("detectable_format:constrained_response", {}, "My answer is maybe.", "Maybe."),
    ("detectable_format:number_highlighted_sections", {"num_highlights": 2}, "*a* and **b**", "*a* and * *"),
    ("detectable_format:multiple_sections", {"section_spliter": "Day", "num_sections": 2}, "Day 1 Day 2", "Day 1"),
    ("detectable_format:json_format", {}, '```JSON\n{"a": 1}\n```', "{a: 1}"),
    ("detectable_format:title", {}, "<<Rain>>", "<< >>"),
    ("combination:two_responses", {}, "a\n******\nb", "a******a"),
    ("combination:repeat_prompt", {"prompt_to_repeat": "Say hi."}, "say hi. Hi!", "Sure. Say hi."),
    ("startend:end_checker", {"end_phrase": "Any questions?"}, '"Done. any questions?"', "Any questions? No."),
    ("startend:quotation", {}, ' "a\nb" ', '"'),
    ("change_case:capital_word_frequency", {"capital_frequency": 2, "capital_relation": "at least"}, "GO NOW", "X-RAY"),
    ("change_case:english_capital", {}, ENGLISH.upper(), "DAS WETTER IST HEUTE SCHÖN UND WIR GEHEN SPAZIEREN"),
    ("change_case:english_lowercase", {}, ENGLISH, ENGLISH.capitalize()),
    ("punctuation:no_comma", {}, "a b", "a, b"),
]


def verdict(output, names, arguments):
    case = Case("1", "1", output, fields={"instruction_id_list": names, "kwargs": arguments})
    return ifeval.make(Task()).judge([case])[0]


def test_all_25_instructions_have_an_example():
    assert sorted(name for name, *_ in EXAMPLES) == sorted(INSTRUCTIONS)
    assert len(INSTRUCTIONS) == 25


@pytest.mark.parametrize(("name", "arguments", "good", "bad"), EXAMPLES)
def test_instruction(name, arguments, good, bad):
    padded = [{"num_words": None, "keyword": None} | arguments]
    assert [verdict(text, [name], padded).status for text in (good, bad, " ")] == ["success", "wrong", "invalid"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. J. Smith left, e.g. by train. He is back.", 2),
        ("Solve for x. Then read Roe v. Wade.", 2),
        ('{"a": "It rains.", "b": "It pours!", "c": "Stay in."}', 3),
    ],
)
def test_sentences(text, expected):
    assert count_sentences(text) == expected


def test_loose_forgives_a_preamble():
    result = verdict('Sure, here:\n"Hello"', '["startend:quotation", "detectable_format:title"]', "[{}, {}]")
    assert result.metrics == {"prompt_loose": 0, "instruction_strict": [0, 0], "instruction_loose": [1, 0]}


@pytest.mark.parametrize(
    ("names", "arguments", "reason"),
    [
        (None, None, "`instruction_id_list`"),
        (["punctuation:no_coma"], [{}], "Did you mean 'punctuation:no_comma'"),
        (["length_constraints:number_words"], [{"relation": "at least"}], "num_words"),
        (["punctuation:no_comma"], [], "`kwargs` must be a list"),
    ],
)
def test_a_faulty_item_is_not_the_systems_fault(names, arguments, reason):
    result = verdict("text", names, arguments)
    assert result.status == "infra"
    assert reason in result.reason


def test_agrees_with_lm_eval(reference_data):
    folder = reference_data / "published/ifeval"
    items = {row["prompt"]: row for row in map(json.loads, (folder / "en_input_data.jsonl").read_bytes().splitlines())}
    ours = {}
    for path in folder.glob("responses/*.jsonl"):
        for row in map(json.loads, path.read_bytes().splitlines()):
            if item := items.get(row["prompt"]):
                result = verdict(row["response"] or "", item["instruction_id_list"], item["kwargs"])
                ours[path.stem, str(item["key"])] = result.metrics
    with (folder / "verdicts_lm_eval.csv").open() as file:
        theirs = list(csv.DictReader(file))
    for way in ("strict", "loose"):
        same = [ours[r["system"], r["key"]][f"instruction_{way}"][int(r["position"])] == int(r[way]) for r in theirs]
        print(f"{way}: {sum(same)} of {len(same)}")
        assert sum(same) / len(same) >= 0.99
        # These two ask for a count of `#` and `!`, where lm-eval counts a random letter instead.
        assert {row["key"] for row, agrees in zip(theirs, same, strict=True) if not agrees} <= {"1122", "1129"}
