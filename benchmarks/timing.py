"""Clocks that the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

COMMAND = [sys.executable, "-m", "damage_inst"]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float  # the peak of resident memory


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(seconds(work) for _ in range(repeats))


def process_cost(*arguments: object) -> Cost:
    """Of a new process, from its start to its end. Linux only."""
    # A child's peak starts at the size of its parent, so a small process stands between.
    between = "import os, sys; _, code, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)"
    between += "; print(used.ru_maxrss); sys.exit(bool(code))"
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", between, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(time.perf_counter() - began, int(done.stdout.split()[-1]) / 1024)
