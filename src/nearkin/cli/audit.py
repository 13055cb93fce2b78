"""nearkin audit"""

from typing import Any

from nearkin.cli.options import (
    COLUMNS,
    DISTANCE,
    MODEL,
    READING,
    Data,
    Group,
    Json,
    Output,
    Target,
    option,
    with_options,
)
from nearkin.cli.results import Destinations
from nearkin.learn.settings import COLUMN_WEIGHTS

JUDGING: Group = {
    "k": option(int, "K", "How many neighbours judge each row. Default: 20.", "--k", "-k"),
    "top": option(int, "N", "How many findings of each kind to print. Default: 20."),
    "task": MODEL["task"],
    "column_weights": option(str, "|".join(COLUMN_WEIGHTS), "Whether columns are weighted. Default: equal."),
    "seed": MODEL["seed"],
}


@with_options(JUDGING, DISTANCE, COLUMNS, READING)
def audit(
    data: Data, target: Target = None, json: Json = False, output: Output = None, **options: Any
) -> None:
    """Find labels that their neighbours contradict, copies that disagree, and outliers."""
    from nearkin.workflows.audit import audit

    destinations = Destinations([data], json, output)
    destinations.send(audit(data, target, **options))
