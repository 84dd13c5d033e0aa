"""Jobs done by oodlink and by a peer."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.measuring import SetUp

Job = Callable[[], object]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One row of the table.

    Attributes:
        target: The least ratio of the peer's time to oodlink's.
        most_bytes: A limit on oodlink's peak memory.
        most_memory_ratio: A limit on the memory that oodlink's job takes, over the peer's.
        threads: oodlink's and the peer's.
        peer_once: The peer takes too long to be repeated.
        needs: A file under `OODLINK_DATA`.
    """

    job: str
    ours: SetUp
    peer_name: str
    peer: SetUp
    target: float
    most_bytes: float = float("inf")
    most_memory_ratio: float = float("inf")
    threads: tuple[int, int] = (1, 1)
    peer_once: bool = False
    needs: str | None = None
