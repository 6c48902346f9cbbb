"""math-verify, for the algebra that our own parser lacks: integrals, sums, limits and the like.

It runs in a child process, since a computation that does not end can be stopped in no other way from a thread.
"""

import atexit
import json
import re
import select
import subprocess
import sys
import threading
from functools import lru_cache

TIMEOUT_S = 5
_START_TIMEOUT_S = 120
_MEMORY_BYTES = 2 << 30
# sympy evaluates a string wherever it is handed one, so nothing but mathematical notation may come near it.
_NOTATION = re.compile(
    r"(?:\\[A-Za-z]+(?:\{[a-zA-Z]{1,8}\})?|[A-Za-z]{1,2}(?![A-Za-z.])|_(?!_)|[\d\s.,+\-*/^=<>()\[\]{}|&!\\])*+"
)
_NOT_NOTATION = re.compile(r"\\(?:text|mbox|variable|operatorname|math)")


class _Worker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, given: str, wanted: str) -> bool:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            assert self._process is not None
            assert self._process.stdin is not None
            self._process.stdin.write(json.dumps([given, wanted]).encode() + b"\n")
            return self._read_line(TIMEOUT_S) == b"true\n"

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        if self._read_line(_START_TIMEOUT_S) != b"ready\n":
            raise RuntimeError("math-verify did not start")

    def _read_line(self, timeout_s: float) -> bytes:
        assert self._process is not None
        assert self._process.stdout is not None
        is_ready = select.select([self._process.stdout], [], [], timeout_s)[0]
        line = self._process.stdout.readline() if is_ready else b""
        if not line:
            self.stop()
        return line


_WORKER = _Worker()
stop = _WORKER.stop
atexit.register(stop)


@lru_cache(maxsize=4096)
def verify(given: str, wanted: str) -> bool:
    """True only if the two are shown to be the same in time."""
    if any(not _NOTATION.fullmatch(text) or _NOT_NOTATION.search(text) for text in (given, wanted)):
        return False
    return _WORKER.ask(given, wanted)


def _serve() -> None:
    import resource
    import signal

    import math_verify

    def parse(latex: str) -> object:
        config = [math_verify.LatexExtractionConfig()]
        return math_verify.parse(f"\\boxed{{{latex}}}", config, fallback_mode="no_fallback", parsing_timeout=None)

    parse(r"\int_0^1 x dx")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, resource.getrlimit(resource.RLIMIT_AS)[1]))
    print("ready", flush=True)
    for line in sys.stdin:
        # Ends this process even if its parent has died meanwhile.
        signal.alarm(2 * TIMEOUT_S)
        given, wanted = json.loads(line)
        is_same = math_verify.verify(parse(wanted), parse(given), float_rounding=12, timeout_seconds=None)
        signal.alarm(0)
        print(json.dumps(bool(is_same)), flush=True)


if __name__ == "__main__":
    _serve()
