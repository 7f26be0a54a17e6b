"""Spreading a long loop over threads or processes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """How many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def bounded_map(
    executor: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """`executor.map(function, items)` with at most `ahead` results in hand, so that memory stays flat."""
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
    """`map(function, items)` on several cores, for work that spends its time in NumPy, Pillow or OpenCV."""
    threads = min(usable_cores(), 8)
    with ThreadPoolExecutor(threads) as executor:
        yield from bounded_map(executor, function, items, ahead=2 * threads)
