"""nearkin explain"""

from typing import Annotated, Any

import typer

from nearkin.cli.options import READING, Json, ModelFile, NewRows, Output, Values, new_rows, with_options
from nearkin.cli.results import Destinations, Plot


@with_options(READING)
def explain(
    model: ModelFile,
    new: NewRows = None,
    values: Values = None,
    row: Annotated[int, typer.Option(metavar="N", help="Which of the new rows, counting from 1.")] = 1,
    json: Json = False,
    output: Output = None,
    plot: Plot = None,
    **options: Any,
) -> None:
    """Show the neighbours behind one prediction, and what makes each near or far."""
    from nearkin.workflows.load import load_model

    source, destinations = new_rows(new, values), Destinations([model, new], json, output, plot)
    destinations.send(load_model(model).explain(source, row, **options))
