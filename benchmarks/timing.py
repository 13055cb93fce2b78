"""Timing and printing, shared by every benchmark."""

import argparse
import platform
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from nearkin.search.threads import thread_count

_IDLE_SPIN = 0.05
"""Seconds for the last contender's OpenMP and BLAS threads to stop spinning."""


def best_time(job: Callable[[], object], repeats: int = 5, budget: float = 2.0) -> float:
    """The least seconds over up to `repeats` runs, stopping once they have taken `budget` seconds.

    Run the job once beforehand if its first run compiles or imports anything.
    """
    time.sleep(_IDLE_SPIN)
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def print_header(*names: str) -> None:
    """Start a Markdown table."""
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_machine(packages: Iterable[str] = ()) -> None:
    cpu = Path("/proc/cpuinfo")
    lines = cpu.read_text().splitlines() if cpu.exists() else []
    name = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())
    print(f"{name}, {thread_count(None)} cores, Python {platform.python_version()}")
    print(", ".join(f"{package} {_version(package)}" for package in ("numpy", "numba", *packages)))


def run_parts(parts: Mapping[str, Callable[[Path], None]], description: str, packages: Iterable[str]) -> None:
    """Run every part, or the one that `--only` names, each with an empty folder of its own."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", choices=parts, help="run just one part")
    only = parser.parse_args().only
    print_machine(packages)
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"
