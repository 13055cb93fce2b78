"""The command line: a thin layer over the workflows, with a file for each command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def main() -> None:
    # Importing makes many objects and no garbage, so searching them for cycles only slows the start and exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    with _stoppable():
        _spare_arrow_pandas()
        from nearkin.cli.app import run

        status = run(sys.argv[1:])
    sys.exit(status)


@contextmanager
def _stoppable() -> Iterator[None]:
    """On Ctrl-C or a request to stop, remove half-written files and exit at once with the signal's status."""
    statuses: list[int] = []

    def stop(number: int, _: object) -> None:
        statuses.append(128 + number)
        sys.exit(statuses[0])

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        # Compiled code may have turned the exit into another error, and a plain exit waits for other threads.
        if statuses:
            gc.collect()  # a reader that was left midway removes its scratch files
            os._exit(statuses[0])


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _spare_arrow_pandas() -> None:
    """Arrow looks for pandas once, at its first array. Importing it takes longer than a whole small run."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    pa.array([])
    sys.meta_path.remove(finder)
