"""Arguments and options that several commands share, each declared once."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from nearkin.learn.settings import COLUMN_WEIGHTS, SCALES, TASKS
from nearkin.learn.votes import TIES, WEIGHTINGS
from nearkin.tables.typed import parse_values

Command = Callable[..., None]
Group = Mapping[str, Any]


def option(kind: type, metavar: str | None, description: str, *flags: str) -> Any:
    """An option that is None unless given, so that its default stands only in the Python function."""
    return Annotated[kind | None, typer.Option(*flags, metavar=metavar, help=description)]


def list_option(metavar: str, description: str) -> Any:
    """Its values add up when it is repeated, so that a second --ignore does not undo the first."""
    return Annotated[list[str] | None, typer.Option(metavar=metavar, help=description)]


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A CSV, TSV, Parquet, xlsx, .npz or .npy file, or - for standard input."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `nearkin fit` wrote.")]
NewRows = Annotated[
    str | None,
    typer.Argument(
        metavar="NEW", help="A table of new rows, a folder of Parquet files, or - for standard input."
    ),
]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column to predict. Default: the last.")
]
Values = Annotated[
    str | None, typer.Option(metavar="ROW", help="One typed row: 5.1,3.5,1.4,0.2 or name=value,...")
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .tsv, .parquet or .xlsx file."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

READING: Group = {
    "missing": list_option("MARKER,...", "More ways that a missing value is written, as in --missing=-200."),
    "separator": option(str, "CHARACTER", "What divides the cells, or tab or space. Default: detected."),
    "header": option(bool, None, "Whether the first row names the columns.", "--header/--no-header"),
    "decimal": option(str, "point|comma", "The decimal mark, where 1,234 could be read either way."),
    "dates": option(str, "day-first|month-first", "The order, where 01/02/2024 could be read either way."),
    "encoding": option(str, "NAME", "The text encoding, if not UTF-8, UTF-16 or Windows-1252."),
    "sheet": option(str, "NAME", "The sheet of a workbook. Default: the first with a table."),
}
COLUMNS: Group = {
    "ignore": list_option("COLUMN,...", "Columns to leave out."),
    "numeric": list_option("COLUMN,...", "Columns to use as numbers, whatever they look like."),
    "categorical": list_option("COLUMN,...", "Columns to use as categories, whatever they look like."),
    "id": option(str, "COLUMN", "The column that names each row.", "--id"),
}
DISTANCE: Group = {
    "metric": option(str, "NAME", "euclidean (the default), manhattan, cosine or another metric."),
    "scale": option(str, "|".join(SCALES), "How numbers are scaled. Default: standard; none for arrays."),
}
MODEL: Group = {
    "task": option(str, "|".join(TASKS), "Default: inferred from the target."),
    "k": option(
        str, "K", "The number of neighbours, or several to choose among: 5, 1:50, 1,3,5:100:5.", "--k", "-k"
    ),
    **DISTANCE,
    "weights": option(str, "NAME", f"Each neighbour's say: {', '.join(WEIGHTINGS)}. Default: distance."),
    "ties": option(str, "|".join(TIES), "Who wins a tied vote. Default: nearest."),
    "column_weights": option(
        str, "|".join(COLUMN_WEIGHTS), "Whether columns are weighted. Default: auto; equal for arrays."
    ),
    "score": option(str, "NAME", "What the choices optimise. Default: accuracy, or r2 for numbers."),
    "seed": option(int, "N", "The seed of every random choice. Default: 0."),
}


def new_rows(path: str | None, values: str | None) -> str | dict[str, str] | list[str]:
    """The rows that a command was given: a file, or one typed row."""
    if values is not None and path is None:
        return parse_values(values)
    if path is None or values is not None:
        raise ValueError("Give either a file of new rows or one row with --values.")
    return path


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Add groups of options to a command. Those that the user gives arrive in its `**options`."""

    def extend(command: Command) -> Command:
        parameters = inspect.signature(command).parameters
        shared = {name: kind for group in groups for name, kind in group.items() if name not in parameters}

        @functools.wraps(command)
        def extended(**given: Any) -> None:
            given = {name: value for name, value in given.items() if name not in shared or value is not None}
            command(
                **given | {name: ",".join(value) for name, value in given.items() if isinstance(value, list)}
            )

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = [parameter for parameter in parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        added = [inspect.Parameter(name, keyword, default=None, annotation=shared[name]) for name in shared]
        extended.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        extended.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return extended

    return extend
