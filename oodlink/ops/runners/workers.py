"""The local pool of worker processes, and running a task on that pool or on a Dask cluster."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Self, TypeVar

from prefect import Task
from prefect.context import get_settings_context
from prefect.futures import PrefectFuture
from prefect.task_runners import ProcessPoolTaskRunner

from oodlink.models.plugins import inherit_user_folders, user_folders
from oodlink.ops.runners.cluster import configured_cluster
from oodlink.utils.errors import OodlinkError

if TYPE_CHECKING:
    from oodlink.ops.runners.dask_runner import DaskWorkers

Result = TypeVar("Result")
remote_workers: "ContextVar[DaskWorkers | None]" = ContextVar("remote_workers", default=None)


class Workers(ProcessPoolTaskRunner):
    """A process pool that stops at once when its flow fails, and never outlives it."""

    def __enter__(self) -> Self:
        self._earlier_children = set(multiprocessing.active_children())
        settings = get_settings_context().model_copy()

        # Prefect calls this in the thread that forwards the workers' logs and task states. That
        # thread would know only the server that was set when Prefect was imported, if any.
        def use_the_flows_settings() -> Callable[..., tuple[str, Any]]:
            settings.__enter__()
            return lambda kind, message: (kind, message)

        self.subprocess_message_processor_factories = [use_the_flows_settings]
        return super().__enter__()

    def __exit__(self, exc_type: Any, exc_value: Any, traceback: Any) -> None:
        # Prefect would wait for running tasks, which can take minutes.
        if exc_type is not None:
            for process in set(multiprocessing.active_children()) - self._earlier_children:
                process.kill()
        super().__exit__(exc_type, exc_value, traceback)

    @classmethod
    def of(cls, count: int, threads: int) -> Any:
        """The task runner: the Dask cluster if one is configured, or else `count` processes."""
        if (cluster := configured_cluster()) is not None:
            from oodlink.ops.runners.dask_runner import DaskWorkers

            return DaskWorkers(cluster, threads)
        # Python's resource tracker cleans up after killed workers, and would warn users about it.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        # A worker starts as `python -c`, which would import a `signal.py` from the user's folder.
        os.environ.setdefault("PYTHONSAFEPATH", "1")
        return cls(count, initializer=_start_worker, initargs=(threads, user_folders()))


def _start_worker(threads: int, folders: list[str]) -> None:
    # Ctrl-C reaches the whole process group, and only the flow's process should handle it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    inherit_user_folders(folders)
    from oodlink.models.runtime import set_threads
    from oodlink.utils.gpus import take_gpu

    set_threads(threads)
    # Workers are named "SpawnProcess-N" in the order of their start. They cannot share a counter,
    # since Prefect pickles the runner, and so these arguments, with every task.
    take_gpu(int(multiprocessing.current_process().name.rpartition("-")[2]))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def named(task: Task[..., Result], subject: str) -> Task[..., Result]:
    """`task`, to be run under a name that says what it works on."""
    return task.with_options(task_run_name=f"{task.name} {subject}")


async def on_worker(task: Task[..., Result], subject: str, *arguments: Any) -> Result:
    """Run `task` in the pool, or on the cluster.

    Awaiting results, in place of passing futures on, means that only tasks whose inputs are ready
    wait in the pool's queue. A task that is not ready would hold a worker's place.
    """
    if (remote := remote_workers.get()) is not None:
        return await remote.run(task, subject, *arguments)
    try:
        future: Any = named(task, subject).submit(*arguments)
        await done_event(future).wait()
        return await asyncio.to_thread(future.result)
    except BrokenExecutor:
        raise OodlinkError(
            "A worker process was killed, most likely for lack of memory. Run the command again "
            "with fewer --workers: finished steps are kept."
        ) from None


def done_event(future: PrefectFuture[Any]) -> asyncio.Event:
    """An event that is set once the future's task has ended."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        # After a failure elsewhere, the loop is closed and nobody waits.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(done.set)

    future.add_done_callback(wake)
    return done


async def near_files(task: Task[..., Result], subject: str, *arguments: Any) -> Result:
    """Run a task that reads or writes the user's files, which a cluster's workers do not have."""
    if remote_workers.get() is None:
        return await on_worker(task, subject, *arguments)
    # This blocks on purpose: this machine's memory was checked for only one such task at a time.
    return named(task, subject)(*arguments)


async def in_turns(jobs: Iterable[Awaitable[Result]], at_once: int) -> list[Result]:
    """Await `jobs`, at most `at_once` at a time, and return their results in order.

    With few jobs started, a worker's next task is usually on the split that it has loaded.
    """
    waiting, results = enumerate(jobs), {}

    async def take_turns() -> None:
        for place, job in waiting:
            results[place] = await job

    await asyncio.gather(*(take_turns() for _ in range(at_once)))
    return [results[place] for place in sorted(results)]
