"""Time and peak memory."""

import multiprocessing
import platform
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def seconds_each(*jobs: Callable[[], object], rounds: int, least: float = 0.5) -> list[float]:
    """The median time of each job, after a warm-up.

    The jobs take turns, each for at least `least` seconds, so that a busy spell slows all alike.
    """
    for job in jobs:
        job()
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, found in zip(jobs, times, strict=True):
            turn_ends = time.perf_counter() + least
            while (started := time.perf_counter()) < turn_ends:
                job()
                found.append(time.perf_counter() - started)
    return [statistics.median(found) for found in times]


def in_new_process(job: Callable[[], float]) -> tuple[float, int]:
    """The job's result, and the peak resident bytes of a process that did nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, job).result()


def _with_peak(job: Callable[[], float]) -> tuple[float, int]:
    result = job()
    if sys.platform == "linux":
        # `ru_maxrss` would include the parent's peak, which a child inherits.
        return result, 1024 * int(re.findall(r"VmHWM:\s*(\d+)", _proc("self/status"))[0])
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def processor() -> str:
    names = re.findall(r"model name\s*: (.*)", _proc("cpuinfo")) if sys.platform == "linux" else []
    return names[0] if names else platform.machine()


def _proc(name: str) -> str:
    return (Path("/proc") / name).read_text()
