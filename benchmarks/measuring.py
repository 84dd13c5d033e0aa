"""The time and the peak memory of a job, in a process that does nothing else."""

import multiprocessing
import platform
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

# Does the set-up that is not measured, and returns the job.
SetUp = Callable[[], Callable[[], object]]

_LEAST_REPEATS, _LEAST_SECONDS = 3, 2.0


class Measurement(NamedTuple):
    """The median over `repeats`, and the most that the whole process held while the job ran."""

    seconds: float
    fastest: float
    slowest: float
    repeats: int
    peak_bytes: int


def measure(set_up: SetUp, threads: int = 1, once: bool = False) -> Measurement:
    """A first run warms up and is not counted. A job that takes minutes is run `once`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, set_up, threads, once).result()


def _measure(set_up: SetUp, threads: int, once: bool) -> Measurement:
    import pyarrow

    from oodlink.resources import return_freed_memory
    from oodlink.runtime import set_threads

    set_threads(threads)
    pyarrow.set_cpu_count(threads)
    job = set_up()
    if not once:
        job()
    return_freed_memory()
    # Makes the kernel forget the peak of the set-up.
    Path("/proc/self/clear_refs").write_text("5")
    times: list[float] = []
    while not times or not (once or (len(times) >= _LEAST_REPEATS and sum(times) > _LEAST_SECONDS)):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    peak = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return Measurement(statistics.median(times), min(times), max(times), len(times), peak)


def processor() -> str:
    facts = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"model name\s*: (.*)", facts)
    vectors = next((name for name in ("avx512_vpopcntdq", "avx2") if name in facts), None)
    return (names[0] if names else platform.machine()) + (f" ({vectors})" if vectors else "")
