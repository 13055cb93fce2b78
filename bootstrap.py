"""Run a command in the project's own virtual environment, setting that up first if need be.

python bootstrap.py nearkin evaluate examples/iris.csv
python bootstrap.py pytest
python bootstrap.py benchmarks.search
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {
    "nearkin": "",
    "pytest": "[test]",
    "ruff": "[lint]",
    "mypy": "[lint]",
    "lint-imports": "[lint]",
    "benchmarks": "[bench,intel,cluster]",
}


def install(extras: str) -> None:
    """Do nothing if these extras are already installed, from the same pyproject.toml."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extras.encode()).hexdigest()
    receipt = ENVIRONMENT / f"installed-{wanted[:16]}"
    if receipt.exists():
        return
    print(f"Installing nearkin{extras} into {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True)
    pip = [PROGRAMS / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", "--editable", f"{ROOT}{extras}"], stdout=sys.stderr):
        sys.exit("The installation failed; pip gives the reason above.")
    receipt.touch()


def main(command: str = "", *arguments: str) -> int:
    family = command.partition(".")[0]
    if family not in EXTRAS:
        sys.exit(f"{__doc__}\nThe command must be one of: {', '.join(EXTRAS)}.")
    install(EXTRAS[family])
    program = [PROGRAMS / "python", "-m", command] if family == "benchmarks" else [PROGRAMS / command]
    return subprocess.call([*program, *arguments])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
