"""Threads, processes or a Dask cluster, behind the standard library's `Executor`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from damage_inst.core.errors import InputError
from damage_inst.io.parallel import usable_cores


@contextmanager
def open_executor(workers: int, cluster: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor on `workers` processes or the `cluster` at that address, and how many jobs to give it."""
    if cluster:
        with _dask(cluster) as executor:
            yield executor, 1024
    elif workers > 1:
        try:
            with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent) as pool:
                yield pool, 2 * workers
        except BrokenExecutor as error:
            raise InputError(
                "A worker was killed, perhaps for lack of memory. Run again, with fewer --workers."
            ) from error
    else:
        # Tiles are spread over the cores; more photos keep those busy while one is decoded or measured.
        photos = min(max(usable_cores() // 2, 2), 4)
        with ThreadPoolExecutor(photos) as threads:
            yield threads, 2 * photos


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError('--cluster needs Dask. In a clone, run: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers there ({error}).") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise InputError(
                f"--cluster {address}: one photo killed several workers. Give them more memory."
            ) from error


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and don't outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
