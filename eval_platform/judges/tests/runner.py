"""Runs inside the sandbox, with the standard library alone: reads a job, sets the limits, runs code and tests."""

import contextlib
import json
import math
import os
import random
import resource
import sys
import types
from typing import Any

NOBODY = 65534
MOST_PROCESSES = 64


class BrokenTestsError(Exception):
    """The fault lies with the item, not with the output."""


def confine(job: dict[str, Any]) -> None:
    if os.getuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    seconds = math.ceil(job["timeout_s"])
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    for limit, most in (
        (resource.RLIMIT_AS, job["memory_mb"] * 2**20),
        (resource.RLIMIT_FSIZE, job["file_mb"] * 2**20),
        (resource.RLIMIT_NPROC, MOST_PROCESSES),
        (resource.RLIMIT_NOFILE, 256),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (most, most))


def compiled(job: dict[str, Any]) -> types.CodeType:
    """The code after the prompt, which may hold imports, helpers or the signature. Alone if the prompt is prose."""
    prompt, code = job["prompt"], job["code"]
    if job["entry_point"] and f"def {job['entry_point']}" in prompt:
        for joined in (f"{prompt}\n{code}", prompt + code):
            with contextlib.suppress(SyntaxError):
                return compile(joined, "solution", "exec")
    return compile(code, "solution", "exec")


def run_tests(tests: types.CodeType, names: dict[str, Any], entry_point: str) -> None:
    """Runs plain assertions, `check(candidate)`, `test_…` functions and unittest cases."""
    before = dict(names)
    exec(tests, names)
    defined = {name: value for name, value in names.items() if before.get(name) is not value}
    if "check" in defined and entry_point:
        defined["check"](eval(entry_point, names))
    for name, value in defined.items():
        if isinstance(value, types.FunctionType) and name.startswith("test") and not value.__code__.co_argcount:
            value()
    if unittest := sys.modules.get("unittest"):
        result = unittest.TestResult()
        for value in defined.values():
            if isinstance(value, type) and issubclass(value, unittest.TestCase):
                unittest.defaultTestLoader.loadTestsFromTestCase(value).run(result)
        for case, _ in result.failures + result.errors:
            raise AssertionError(case.id())


def prepared_tests(job: dict[str, Any]) -> types.CodeType:
    import ast

    try:
        tree = ast.parse(job["tests"])
    except SyntaxError as error:
        raise BrokenTestsError(f"the item's tests are not Python: {error}") from error
    definitions = [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    is_run = [
        bool(node.bases)
        if isinstance(node, ast.ClassDef)
        else (node.name.startswith("test") and not node.args.args) or (node.name == "check" and job["entry_point"])
        for node in definitions
    ]
    # The runner calls what a main guard would, and `unittest.main()` would end the process.
    tree.body = [
        node for node in tree.body if not (isinstance(node, ast.Expr) and "unittest.main" in ast.unparse(node))
    ]
    statements = [node for node in tree.body if node not in definitions]
    acts = any(isinstance(part, ast.Assert | ast.Call | ast.Raise) for node in statements for part in ast.walk(node))
    if not acts and not any(is_run):
        raise BrokenTestsError("the item's tests would check nothing. A `check` function needs `entry_point`")
    return compile(tree, "tests", "exec")


def outcome(job: dict[str, Any]) -> str:
    try:
        tests = prepared_tests(job)
    except BrokenTestsError as error:
        return f"infra {error}"
    try:
        code = compiled(job)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"invalid the output is not Python: {error}"
    module = sys.modules["solution"] = types.ModuleType("solution")
    random.seed(0)
    try:
        exec(code, vars(module))
        # A main guard is skipped in the output, but runs in tests that have no unittest cases.
        if "unittest" not in job["tests"]:
            sys.modules["__main__"], module.__name__ = module, "__main__"
        run_tests(tests, vars(module), job["entry_point"])
    except BaseException as error:
        return f"wrong {type(error).__name__}: {error}".removesuffix(": ")
    return "success"


def main() -> None:
    job = json.load(sys.stdin)
    confine(job)
    sys.path.append(job["packages"])
    report, token, own_id = os.dup(1), job.pop("token"), os.getpid()
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.write(report, f"{token}\n".encode())
    text = outcome(job)
    if os.getpid() == own_id:
        os.write(report, f"{token} {text[:300]}".encode(errors="replace"))
    os._exit(0)


if __name__ == "__main__":
    main()
