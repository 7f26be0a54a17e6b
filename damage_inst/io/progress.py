"""Long loops: showing how far they are, and spreading them over threads."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")
R = TypeVar("R")

console = Console(stderr=True, soft_wrap=True, highlight=False, markup=False, emoji=False)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar, which shows only on a terminal."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield from bar.track(items, total=total, description=description)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def bounded_map(
    executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """`executor.map` with at most `ahead` results in hand, so that memory stays flat."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def threaded_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on several cores, for work that spends its time in NumPy, Pillow or OpenCV."""
    threads = min(usable_cores(), 8)
    with ThreadPoolExecutor(threads) as executor:
        yield from bounded_map(executor, function, items, ahead=2 * threads)


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())  # through rich, so that a progress bar stays below it


def log_to_console() -> None:
    """Show the package's log messages, as the commands do."""
    logger = logging.getLogger("damage_inst")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_ConsoleHandler()], False
