"""nearkin evaluate"""

from typing import Any

from nearkin.cli.options import COLUMNS, MODEL, READING, Data, Group, Json, Target, option, with_options
from nearkin.cli.results import Destinations, Plot, Report

SPLITTING: Group = {
    "test": option(str, "FILE", "Score on the rows of this file."),
    "test_size": option(float, "FRACTION", "Score on this fraction of the rows, such as 0.4."),
    "folds": option(str, "N|loo", "The number of folds, or loo to leave one row out. Default: 5."),
    "fold_column": option(str, "COLUMN", "The column that gives each row's fold."),
    "repeats": option(int, "N", "How many times to draw the folds or the test rows."),
    "group": option(str, "COLUMN", "Keep the rows that share a value here on one side of each split."),
    "time": option(str, "COLUMN", "Predict later rows from earlier ones, by these dates or numbers."),
    "drop_copies": option(bool, None, "Leave copies of scored rows out of training.", "--drop-copies"),
}


@with_options(SPLITTING, MODEL, COLUMNS, READING)
def evaluate(
    data: Data,
    target: Target = None,
    json: Json = False,
    plot: Plot = None,
    report: Report = None,
    **options: Any,
) -> None:
    """Measure how well the target is predicted for rows that the model has not seen."""
    from nearkin.workflows.evaluate import evaluate

    destinations = Destinations([data, options.get("test")], json, plot=plot, report=report)
    destinations.send(evaluate(data, target, **options))
