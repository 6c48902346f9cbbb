import shutil
import socket

import pytest

from eval_platform.config.model import Task
from eval_platform.errors import UserError
from eval_platform.judges import tests
from eval_platform.judges.protocol import Case

PROMPT = 'import math\n\ndef double(x):\n    """Twice x."""\n'
CHECK = "def check(candidate):\n    assert candidate(2) == 4\n"
RIGHT, WRONG = "def double(x):\n    return 2 * x\n", "def double(x):\n    return x\n"
UNITTEST = (
    "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(double(2), 4)\nunittest.main()"
)


@pytest.fixture(scope="module")
def judge():
    try:
        made = tests.make(Task(sandbox={"enabled": True, "timeout_s": 1, "memory_mb": 256, "file_mb": 1}))
    except UserError as error:
        pytest.skip(str(error))

    def run(output, **fields):
        fields = {"test": CHECK, "entry_point": "double"} | fields
        return made.judge([Case("1", "1", output, input=PROMPT, fields=fields)])[0]

    return run


def test_is_off_until_switched_on():
    with pytest.raises(UserError, match="enabled: true"):
        tests.make(Task())


def test_refuses_without_a_sandbox(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(UserError, match="never runs code outside a sandbox"):
        tests.make(Task(sandbox={"enabled": True}))


@pytest.mark.parametrize(
    ("output", "status"),
    [
        (RIGHT, "success"),
        ("    return math.floor(2 * x)\n", "success"),
        ("    return 2 * x\n```\nThat doubles it.", "success"),
        (f"A draft:\n```python\n{WRONG}```\nBetter:\n```python\n{RIGHT}```\nUse:\n```\ndouble(y)\n```", "success"),
        (f"{RIGHT}\nif __name__ == '__main__':\n    input()", "success"),
        (WRONG, "wrong"),
        ("raise SystemExit(0)", "wrong"),
        ("import os\nos._exit(0)", "wrong"),
        ("I cannot write that.", "invalid"),
        ("", "invalid"),
        ("while True: pass", "timeout"),
    ],
)
def test_verdicts(judge, output, status):
    assert judge(output).status == status


@pytest.mark.parametrize(
    "test",
    [
        ["assert double(2) == 4"],
        "def test_it():\n    assert double(2) == 4",
        "if __name__ == '__main__':\n    assert double(2) == 4",
        UNITTEST,
    ],
)
def test_each_style_of_test_can_fail(judge, test):
    assert [judge(code, test=test).status for code in (RIGHT, WRONG)] == ["success", "wrong"]


@pytest.mark.parametrize("fields", [{"test": None}, {"entry_point": None}, {"test": "assert ("}])
def test_tests_that_cannot_run_are_no_verdict(judge, fields):
    assert judge(WRONG, **fields).status == "infra"


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("bytearray(2**29)", "MemoryError"),
        ("for n in range(9): __import__('pathlib').Path(str(n)).write_bytes(bytes(2**19))", "No space left"),
        ("open('/note', 'w')", "Read-only"),
        ("import resource\nassert resource.getrlimit(resource.RLIMIT_NPROC)[1] > 64", "AssertionError"),
    ],
)
def test_limits(judge, code, error):
    assert error in judge(RIGHT + code).reason


def test_sees_no_files_variables_or_network_of_ours(judge, tmp_path, monkeypatch):
    (tmp_path / "note").write_text("private")
    monkeypatch.setenv("OUR_SETTING", "private")
    assert "FileNotFoundError" in judge(f"{RIGHT}open({str(tmp_path / 'note')!r})").reason
    assert "KeyError" in judge(f"{RIGHT}import os\nos.environ['OUR_SETTING']").reason
    with socket.create_server(("127.0.0.1", 0)) as server:
        reason = judge(f"{RIGHT}import socket\nsocket.create_connection({server.getsockname()!r}, 1)").reason
    assert "refused" in reason or "unreachable" in reason
