"""Running one task on many inputs: on the Dask cluster if there is one, or else in this process."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from prefect import Task

from oodlink.models.runtime import Runtime
from oodlink.ops.cache import Entry
from oodlink.ops.runners.cluster import configured_cluster
from oodlink.ops.runners.progress import showing_progress
from oodlink.ops.runners.workers import in_turns, named, remote_workers

# Takes a task and the arguments of each of its runs by name, and gives their results in order.
RunAll = Callable[[Task[..., Entry], Mapping[str, tuple[Any, ...]]], list[Entry]]


@contextmanager
def spreading(runtime: Runtime) -> Iterator[RunAll]:
    """Yield a `RunAll`. The cache is shared only inside the block, so use its entries there."""
    if (cluster := configured_cluster()) is None:
        yield _run_all
        return
    from oodlink.ops.runners.dask_runner import DaskWorkers

    with DaskWorkers(cluster, threads=1, runtime=runtime):
        yield _run_all


def _run_all(task: Task[..., Entry], jobs: Mapping[str, tuple[Any, ...]]) -> list[Entry]:
    with showing_progress({task: len(jobs)}) as steps:
        if (remote := remote_workers.get()) is None:
            return [steps.count(task, named(task, name)(*job)) for name, job in jobs.items()]
        waiting = (steps.run(task, name, *job) for name, job in jobs.items())
        return asyncio.run(in_turns(waiting, at_once=2 * remote.count))
