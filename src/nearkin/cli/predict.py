"""nearkin predict"""

from typing import Annotated, Any

import typer

from nearkin.cli.options import READING, ModelFile, NewRows, Output, Values, new_rows, with_options
from nearkin.store import check_output


@with_options(READING)
def predict(
    model: ModelFile,
    new: NewRows = None,
    values: Values = None,
    output: Output = None,
    confidence: Annotated[
        float | None,
        typer.Option(metavar="0.9", help="Add a range, or a set of classes, that is right this often."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Share the work among a Dask scheduler's workers.")
    ] = None,
    **options: Any,
) -> None:
    """Predict new rows, and write them out with the answers beside them."""
    from nearkin.workflows.load import load_model

    source, output = new_rows(new, values), None if str(output) == "-" else output
    if output is not None:
        check_output(output, [model])
    load_model(model).predict_file(source, output, confidence, scheduler, **options)
