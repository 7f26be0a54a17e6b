"""What a terminal shows while work goes on: progress bars, and the log above them."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")

console = Console(stderr=True, soft_wrap=True, highlight=False, markup=False, emoji=False)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, `total` in all, under a bar with this `description`. It shows only on a terminal."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield from bar.track(items, total=total, description=description)


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())  # through rich, so that a progress bar stays below it


def log_to_console() -> None:
    """Show the package's log messages, as the commands do."""
    logger = logging.getLogger("damage_inst")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_ConsoleHandler()], False
