"""Side-by-side timings. Run each module with `python -m benchmarks.NAME --help`."""

import os
from pathlib import Path


def _give_peers_their_best_blas() -> None:
    """OpenBLAS reads this as it loads; left alone, some builds pick a kernel several times slower."""
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    cpu = Path("/proc/cpuinfo")
    if cpu.exists() and "avx512bw" in cpu.read_text():
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"


_give_peers_their_best_blas()
