"""Runs a command, and ends it with all that it started once this process's input closes.

The input is a pipe from the platform, which closes at a time-out and also when the platform is killed. So no harness
is left holding a GPU. This file runs as a script, without the site packages.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_GRACE_S = 5


def _signal_group(process: "subprocess.Popen[bytes]", number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def _end_with_input(process: "subprocess.Popen[bytes]") -> None:
    os.read(0, 1)
    _signal_group(process, signal.SIGTERM)
    threading.Event().wait(_GRACE_S)
    _signal_group(process, signal.SIGKILL)


def main(command: list[str]) -> int:
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        print(f"{command[0]} cannot be run: {error.strerror}")
        return 127
    threading.Thread(target=_end_with_input, args=(process,), daemon=True).start()
    code = process.wait()
    _signal_group(process, signal.SIGKILL)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
