"""Showing things in a terminal: notices, progress, and users' text that must stay text."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from nearkin.search.progress import watching
from nearkin.tables.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

PATIENCE = 0.5
"""Seconds that a piece of work may take before it gets a progress bar."""


def echo(text: str = "") -> None:
    """Print lines of results on standard output."""
    print(_printable_lines(text))


def notify(text: str) -> None:
    """Print lines for the user's attention on standard error."""
    print(_printable_lines(text), file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notices on standard error, and its progress too if that is a terminal."""
    logger, notices, bars = logging.getLogger("nearkin"), _Notices(), _ProgressBars()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        with watching(bars.update):
            yield
    finally:
        bars.close()
        logger.removeHandler(notices)
        logger.setLevel(level)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notify(record.getMessage())


class _ProgressBars:
    """A bar for each piece of work that has been running for a while, gone as soon as it ends."""

    def __init__(self) -> None:
        self._starts: dict[str, float] = {}
        self._tasks: dict[str, TaskID] = {}
        self._display: Progress | None = None

    def update(self, label: str, done: float, total: float) -> None:
        if done >= total:
            self._finish(label)
        elif time.monotonic() - self._starts.setdefault(label, time.monotonic()) > PATIENCE:
            self._draw(label, completed=done, total=total)

    def close(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None

    def _draw(self, label: str, **amounts: Any) -> None:
        if not sys.stderr.isatty():
            return
        if self._display is None:
            from rich.console import Console
            from rich.progress import Progress

            # Results that share the terminal with the bars must pass through Rich, or be drawn over.
            shared = sys.stdout.isatty()
            self._display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=shared)
            self._display.start()
        if label not in self._tasks:
            self._tasks[label] = self._display.add_task(label)
        self._display.update(self._tasks[label], **amounts)

    def _finish(self, label: str) -> None:
        self._starts.pop(label, None)
        if self._display and label in self._tasks:
            self._display.remove_task(self._tasks.pop(label))
            if not self._tasks:
                self.close()


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
