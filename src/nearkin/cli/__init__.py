"""The command line: a thin layer over the workflows, with a file for each command."""

import atexit
import gc
import signal
import sys


def main() -> None:
    # Importing makes many objects and no garbage, so searching them for cycles only slows the start and exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    _spare_arrow_pandas()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # Leaving by an exception lets a run that is told to stop remove its half-written output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    from nearkin.cli.app import run

    sys.exit(run(sys.argv[1:]))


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
