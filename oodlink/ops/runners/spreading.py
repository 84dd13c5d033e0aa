"""Running many tasks: on the Dask cluster if there is one, or else in this process."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from prefect import Task

from oodlink.models.runtime import Runtime
from oodlink.ops.cache import Entry
from oodlink.ops.runners.cluster import configured_cluster
from oodlink.ops.runners.progress import showing_progress
from oodlink.ops.runners.workers import in_turns, named, remote_workers


class Call(NamedTuple):
    """A run of a task, whose name ends in `subject`."""

    task: Task[..., Entry]
    subject: str
    arguments: tuple[Any, ...]


# Starts the calls in their order, and gives their results in that order.
RunAll = Callable[[list[Call]], list[Entry]]


@contextmanager
def spreading(runtime: Runtime) -> Iterator[RunAll]:
    """Yield a `RunAll`. The cache is shared only inside the block, so use its entries there."""
    if (cluster := configured_cluster()) is None:
        yield _run_all
        return
    from oodlink.ops.runners.dask_runner import DaskWorkers

    with DaskWorkers(cluster, threads=1, runtime=runtime):
        yield _run_all


def _run_all(calls: list[Call]) -> list[Entry]:
    with showing_progress(Counter(call.task for call in calls)) as steps:
        if (remote := remote_workers.get()) is None:
            return [steps.count(task, named(task, name)(*given)) for task, name, given in calls]
        waiting = (steps.run(task, name, *given) for task, name, given in calls)
        return asyncio.run(in_turns(waiting, at_once=2 * remote.count))
