"""The application: its commands, and how each way of failing ends."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from nearkin import __version__
from nearkin.cli.terminal import notify, reporting

COMMANDS = ("evaluate", "fit", "predict", "explain", "similar", "recommend", "audit")
BAD_INPUT = 2

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
for name in COMMANDS:
    command = getattr(import_module(f"nearkin.cli.{name}"), name)
    app.command(short_help=command.__doc__)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nearkin {__version__}")
        raise typer.Exit


@app.callback()
def _nearkin(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Classify, predict, explain and recommend by the k nearest neighbours."""


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        with reporting():
            typer.main.get_command(app).main(list(arguments), prog_name="nearkin")
    except SystemExit as finished:
        return int(finished.code or 0)
    except OSError as error:
        cause = f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else error
        notify(f"Error: {cause}")
    except MemoryError:
        notify("Error: this machine has too little memory for that. Try fewer rows, columns or neighbours.")
    except (ValueError, ImportError) as error:
        notify(f"Error: {error}")
    return BAD_INPUT
