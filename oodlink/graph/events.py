"""When each edge of a graph was active, and which window of time is to be forecast."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oodlink.utils.errors import InputError


class Window(NamedTuple):
    """The time after `start` that is to be forecast. `in_seconds` if times are known to be so."""

    start: float
    length: float
    in_seconds: bool


@dataclass(frozen=True, eq=False)
class Events:
    """Every event of a graph. Those of edge k are at `times[starts[k] : starts[k + 1]]`, in order.

    Attributes:
        are_dates: Whether `times` are seconds since 1970, and not plain numbers.
        ticks: How many of the source's own numbers make 1 of `times`, such as 1000 for
            milliseconds. 0 if the source spelt its dates out.
        window: Set only on a graph that was cut for a forecast, which has no later event.
        is_directed: Whether the graph's two sides are the same nodes, as senders and as receivers.
    """

    starts: np.ndarray
    times: np.ndarray
    are_dates: bool = False
    ticks: float = 1
    window: Window | None = None
    is_directed: bool = False

    def __post_init__(self) -> None:
        starts, times = self.starts, self.times
        has_types = (
            starts.dtype == np.int64 and times.dtype == float and starts.ndim == times.ndim == 1
        )
        spans_all = has_types and starts[:1].tolist() == [0] and starts[-1] == len(times)
        if not (spans_all and (self.counts > 0).all() and np.isfinite(times).all()):
            raise InputError("events must hold one or more finite times for each edge.")

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def firsts(self) -> np.ndarray:
        return self.times[self.starts[:-1]]

    @property
    def lasts(self) -> np.ndarray:
        return self.times[self.starts[1:] - 1]

    def begin_at(self, times: np.ndarray | None) -> bool:
        """Whether these can be the edges' first times, which are in the source's own numbers."""
        if times is None or len(times) != len(self.starts) - 1:
            return False
        return (self.are_dates and self.ticks != 1) or np.array_equal(self.firsts, times)

    def count_per_edge(self, is_counted: np.ndarray) -> np.ndarray:
        """For each edge, how many of its events a mask over `times` is true of."""
        return np.add.reduceat(is_counted, self.starts[:-1], dtype=np.int64)

    def of_edges(self, rows: np.ndarray) -> "Events":
        """Those of the edges at these places, in this order."""
        counts = self.counts[rows]
        starts = np.append(0, np.cumsum(counts))
        places = np.repeat(self.starts[rows] - starts[:-1], counts) + np.arange(starts[-1])
        return replace(self, starts=starts, times=self.times[places])

    def before(self, window: Window) -> tuple["Events", np.ndarray]:
        """Those up to the window's start, and whether each edge has any."""
        counts = self.count_per_edge(is_past := self.times <= window.start)
        starts = np.append(0, np.cumsum(counts[counts > 0]))
        return replace(self, starts=starts, times=self.times[is_past], window=window), counts > 0
