"""The process that runs dbt. It ends with its parent, so that a killed build leaves no lock on the database."""

import gc
import os
import sys
import threading
import time


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.05)
    os._exit(1)


def main(parent: int, arguments: list[str]) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    gc.set_threshold(200_000)  # dbt makes millions of lasting objects, and collecting them takes a fifth of its time
    from dbt.cli.main import dbtRunner

    result = dbtRunner().invoke(arguments)
    if result.exception:
        print(result.exception)
    sys.exit(0 if result.success else 1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
