import os
import shutil
import subprocess
import sys
from pathlib import Path

import nearkin

SEARCH = (
    "import nearkin; print(nearkin.Index([[0, 0]], 'manhattan', engine='scan').query([[3, 4]])[0].item())"
)


def run(program, **variables):
    """What a new process prints, and whether it compiled anything."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), "Compiling" in done.stderr


def test_kernels_compile_once_and_again_after_any_edit(tmp_path):
    shutil.copytree(Path(nearkin.__file__).parent, tmp_path / "nearkin")
    copy = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    assert run(SEARCH, **copy) == ("7.0", True)
    assert run(SEARCH, **copy) == ("7.0", False)
    callee = tmp_path / "nearkin" / "kernels" / "folds.py"
    callee.write_bytes(callee.read_bytes().replace(b"else absolute(gap)", b"else absolute(gap + gap)"))
    assert run(SEARCH, **copy) == ("14.0", True)


def test_search_works_with_nowhere_to_write(tmp_path):
    (tmp_path / "file").touch()
    assert run(SEARCH, NUMBA_CACHE_DIR=tmp_path / "file" / "cache") == ("7.0", True)


def test_a_small_problem_loads_neither_numba_nor_scikit_learn(tmp_path):
    program = (
        "import nearkin, sys; nearkin.Index([[0], [1]]).query(); print({'numba', 'sklearn'} & {*sys.modules})"
    )
    assert run(program, NUMBA_CACHE_DIR=tmp_path) == ("set()", False)
