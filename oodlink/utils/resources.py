"""How much of this machine a job may use."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

_CGROUP_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


_allowed_cores: list[int] = []


def available_memory() -> int:
    """Free bytes, within the container's limit if there is one."""
    free = psutil.virtual_memory().available
    root = Path("/sys/fs/cgroup")
    for limit, statistics, in_use in _CGROUP_FILES:
        try:
            used = dict(line.split() for line in (root / statistics).read_text().splitlines())
            free = min(free, int((root / limit).read_text()) - int(used[in_use]))
        except (OSError, ValueError, KeyError):
            continue
    return free


def return_freed_memory() -> None:
    """glibc keeps what a large job freed, so an idle worker would go on holding its peak."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def available_cores() -> int:
    """The cores that the user allows, or else those that the system and a container's quota do."""
    return _allowed_cores[-1] if _allowed_cores else _own_cores()


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    _allowed_cores.append(count)
    try:
        yield
    finally:
        _allowed_cores.pop()


@cache
def _own_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def format_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB"
