"""nearkin fit"""

from pathlib import Path
from typing import Annotated, Any

import typer

from nearkin.cli.options import COLUMNS, MODEL, READING, Data, Target, with_options
from nearkin.cli.terminal import echo
from nearkin.store import check_output


@with_options(MODEL, COLUMNS, READING)
def fit(
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="Where to save the model.")],
    target: Target = None,
    **options: Any,
) -> None:
    """Learn from a table and save the model, which holds the training rows."""
    from nearkin.workflows.fit import fit
    from nearkin.workflows.summary import importance_lines

    check_output(output, [data])
    model = fit(data, target, **options)
    model.save(output)
    echo("\n\n".join([f"Saved {output}: {model}", *importance_lines(model.importance)]))
