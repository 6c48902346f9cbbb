from importlib.resources import files

import pytest
from pydantic import TypeAdapter

from eval_platform.config.base import Section
from eval_platform.config.load import MAX_DEPTH, load_config
from eval_platform.errors import UserError


def load(tmp_path, text):
    path = tmp_path / "evals.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "tasks:\n  a:\n    clustr_by: x\n",
            r"line 3: tasks\.a\.clustr_by: is not a known key\. Did you mean 'cluster_by'",
        ),
        ("Min_Coverage: 1\n", "Did you mean 'min_coverage'"),
        ("min_coverage: 95\n", "line 1: min_coverage: should be less than or equal to 1"),
        ("tasks:\n\ta: {}\n", "line 2: .*Use spaces, not tabs"),
        ("tasks:\n  a: {}\n  a: {}\n", "line 3: 'a' is given twice"),
        ("suites:\n  s: {weights: {a[k=v]: 1}}\n", "Quote a slice"),
        ("suites:\n  s:\n    weights: {a: 1, 'a[k=v]': 1}\n", "overlaps its own slices"),
        ("suites:\n  s:\n    weights: {a: 0}\n", r"suites\.s\.weights\.a: should be greater than 0"),
        ("gates:\n  g: {suite: cor, baseline: a, margin: 0.1}\nsuites:\n  core: {weights: {a: 1}}\n", "mean 'core'"),
        ("min_coverage:\xa00.9\ntasks: {}\n", "no-break spaces"),
        ("systems:\n  a: {training_cutoff: 14.03.2026}\n", "line 2: .*a day like 2026-03-01, not '14.03.2026'"),
        ("judge_model: {base_url: 'http://h/v1', model: m, votes: 2}\n", "votes: should be odd"),
        ("tasks: [a]\n", "tasks: should hold `key: value` lines"),
        ("tasks: {caf\xe9: {}}".encode("latin-1"), "Save it as UTF-8"),
        ("a: " + "[" * (MAX_DEPTH + 5) + "]" * (MAX_DEPTH + 5), "limit"),
        ("a: &a [*a]\n", "limit"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, text)


def sections(base=Section):
    for section in base.__subclasses__():
        yield section
        yield from sections(section)


def test_every_number_and_switch_can_be_typed_as_text():
    fields = [field for section in sections() for field in section.model_fields.values()]
    fields = [field for field in fields if isinstance(field.default, int | float)]
    assert len(fields) > 20
    for field in fields:
        assert TypeAdapter(field.annotation).validate_python(str(field.default).lower()) == field.default


def test_versions_and_names_stay_as_typed(tmp_path):
    config = load(tmp_path, "tasks:\n  no:\n    pins: {harness_version: 0.10}\nsystems:\n  007: {revision: 1e5}\n")
    assert config.tasks["no"].pins.harness_version == "0.10"
    assert config.systems["007"].revision == "1e5"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "min_coverage: 0.9\ntasks:\n  数学:\n"
    assert load(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == load(tmp_path, text)


def test_the_examples_in_the_template_are_valid(tmp_path):
    template = files("eval_platform.config").joinpath("template.yaml").read_text()
    paragraphs = [paragraph.splitlines() for paragraph in template.split("\n\n")[1:]]
    examples = [
        line.removeprefix("# ")
        for lines in paragraphs
        for index, line in enumerate(lines)
        if any(earlier.removeprefix("# ").split(" ")[0].endswith(":") for earlier in lines[: index + 1])
    ]
    assert load(tmp_path, "\n".join(examples)).gates["release"].suite == "core"
