"""nearkin similar"""

from typing import Any

from nearkin.cli.options import (
    COLUMNS,
    DISTANCE,
    READING,
    Data,
    Group,
    Json,
    Output,
    Values,
    option,
    with_options,
)
from nearkin.cli.results import Destinations, Plot
from nearkin.tables.typed import parse_values

QUESTION: Group = {
    "to": option(str, "VALUE", "The row to start from: its id, or its place, as in 'line 12'."),
    "k": option(int, "K", "How many rows to show. Default: 10.", "--k", "-k"),
}


@with_options(QUESTION, DISTANCE, COLUMNS, READING)
def similar(
    data: Data,
    values: Values = None,
    json: Json = False,
    output: Output = None,
    plot: Plot = None,
    **options: Any,
) -> None:
    """Show the rows most like a named row, or like a typed one."""
    from nearkin.workflows.similar import similar

    destinations = Destinations([data], json, output, plot)
    destinations.send(similar(data, values=None if values is None else parse_values(values), **options))
