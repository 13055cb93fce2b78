"""Where a command's result goes: to the terminal, and to the files that its options name."""

from collections.abc import Sequence
from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer

from nearkin.cli.terminal import echo, notify

Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf file.")]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write one page with the verdict and the pictures.")
]


@dataclass(frozen=True)
class Destinations:
    """Making one checks every path, so that a slip is refused before the work and no input is replaced."""

    inputs: Sequence[object]
    json: bool
    table: Path | None = None
    plot: Path | None = None
    report: Path | None = None

    def __post_init__(self) -> None:
        if self.table is not None:
            from nearkin.tables.write import check_table_output

            check_table_output(self.table, self.inputs)
        if self.plot is not None:
            from nearkin.report.files import check_plot_path

            check_plot_path(self.plot, self.inputs)
        if self.report is not None:
            from nearkin.report.page import check_report_path

            check_report_path(self.report, self.inputs)

    def send(self, result: Any) -> None:
        """The files come first, so that closing the output early, as `head` does, loses none of them."""
        if self.table is not None:
            from nearkin.tables.write import write_table

            write_table(result.to_table(), self.table)
        if self.plot is not None:
            from nearkin.report.files import save_plot

            save_plot(result, self.plot)
        if self.report is not None:
            from nearkin.report.page import save_report

            save_report(result, self.report)
        for path in filter(None, (self.table, self.plot, self.report)):
            notify(f"Saved {path}")
        echo(dumps(result.to_json(), indent=2) if self.json else str(result))
