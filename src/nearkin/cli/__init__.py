"""The command line: a thin layer over the workflows, with a file for each command."""

import sys


def main() -> None:
    # Arrow imports pandas whenever it is installed, which takes longer than a whole small run.
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    from nearkin.cli.app import run

    sys.exit(run(sys.argv[1:]))
