import os
import subprocess
import sys
from pathlib import Path

import pytest

from nearkin.kernels.instructions import IN_USE, available

EXACTNESS = Path(__file__).parents[1] / "search" / "test_exact.py"


@pytest.mark.parametrize("name", [name for name in available() if name != IN_USE.name])
def test_each_instruction_set_is_exact(name):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        EXACTNESS,
        "-k",
        "screen or (tree and euclidean) or (sparse and cosine)",
    ]
    run = subprocess.run(
        command, env=os.environ | {"NEARKIN_INSTRUCTIONS": name}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-3000:]


def test_an_instruction_set_that_the_cpu_lacks_is_refused():
    command = [sys.executable, "-c", "import nearkin; nearkin.Index([[1]], engine='scan').query([[1]])"]
    lacking = {"NEARKIN_INSTRUCTIONS": "avx2", "NUMBA_CPU_NAME": "generic"}
    run = subprocess.run(command, env=os.environ | lacking, capture_output=True, text=True)
    assert "this CPU runs only: portable" in run.stderr
