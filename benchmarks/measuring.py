"""The time and the peak memory of a job, in a process that does nothing else."""

import math
import multiprocessing
import platform
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

# Does the set-up that is not measured, and returns the job.
SetUp = Callable[[], Callable[[], object]]

_LEAST_REPEATS, _LEAST_SECONDS = 3, 2.0


class Measurement(NamedTuple):
    """The median time over `repeats`.

    Attributes:
        peak_bytes: The most that the whole process held while the job ran.
        idle_bytes: What it held before: the input, and the libraries, which include oodlink's.
    """

    seconds: float
    fastest: float
    slowest: float
    repeats: int
    peak_bytes: int
    idle_bytes: int

    @classmethod
    def of(cls, times: list[float], peak_bytes: int, idle_bytes: int = 0) -> "Measurement":
        return cls(
            statistics.median(times), min(times), max(times), len(times), peak_bytes, idle_bytes
        )

    def text(self) -> str:
        seconds = self.seconds
        took = (
            f"{1000 * seconds:.3g} ms"
            if seconds < 0.9995
            else f"{seconds:,.{int(seconds < 100)}f} s"
        )
        once = " once" * (self.repeats == 1)
        return f"{took}{once}, {(self.peak_bytes - self.idle_bytes) / 1e6:,.0f} MB"


@dataclass(frozen=True)
class Row:
    """`target` is the least ratio of the peer's time to oodlink's."""

    job: str
    ours: Measurement
    peer_name: str
    peer: Measurement
    target: float
    most_bytes: float = math.inf

    HEADER = ("job", "oodlink", "beside", "its time and memory", "oodlink is", "target")

    @property
    def ratio(self) -> float:
        return self.peer.seconds / self.ours.seconds

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.target and self.ours.peak_bytes <= self.most_bytes

    def cells(self) -> list[str]:
        target = _as_speed(self.target) + ("" if self.is_met else ", missed")
        return [
            self.job,
            self.ours.text(),
            self.peer_name,
            self.peer.text(),
            _as_speed(self.ratio),
            target,
        ]

    def as_dict(self) -> dict[str, Any]:
        sides = {"oodlink": self.ours._asdict(), "peer": self.peer._asdict()}
        verdict = {"ratio": self.ratio, "target": self.target, "met": self.is_met}
        return {"job": self.job, "beside": self.peer_name} | sides | verdict


def _as_speed(ratio: float) -> str:
    if ratio == 1:
        return "no slower"
    return f"{ratio:.3g}× faster" if ratio > 1 else f"{1 / ratio:.3g}× slower"


def measure(set_up: SetUp, threads: int = 1, once: bool = False) -> Measurement:
    """A first run warms up and is not counted. A job that takes minutes is run `once`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, set_up, threads, once).result()


def _measure(set_up: SetUp, threads: int, once: bool) -> Measurement:
    import pyarrow

    from oodlink.models.runtime import set_threads
    from oodlink.utils.resources import return_freed_memory

    set_threads(threads)
    pyarrow.set_cpu_count(threads)
    job = set_up()
    if not once:
        job()
    return_freed_memory()
    # Makes the kernel forget the peak of the set-up.
    Path("/proc/self/clear_refs").write_text("5")
    idle = peak_bytes("self")
    times: list[float] = []
    while not times or not (once or (len(times) >= _LEAST_REPEATS and sum(times) > _LEAST_SECONDS)):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return Measurement.of(times, peak_bytes("self"), idle)


def peak_bytes(process: int | str) -> int:
    """Of resident memory. `ru_maxrss` would include the parent's peak, which a child inherits."""
    found = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return 1024 * int(found[0]) if found else 0


def processor() -> str:
    facts = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"model name\s*: (.*)", facts)
    vectors = next((name for name in ("avx512_vpopcntdq", "avx2") if name in facts), None)
    return (names[0] if names else platform.machine()) + (f" ({vectors})" if vectors else "")
