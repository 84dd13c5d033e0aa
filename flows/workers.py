"""The worker processes that run tasks, and how a flow waits for them."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Awaitable, Iterable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, TypeVar

from prefect import Task
from prefect.task_runners import ProcessPoolTaskRunner

from oodlink.errors import OodlinkError

Result = TypeVar("Result")


class Workers(ProcessPoolTaskRunner):
    """A process pool that stops at once when its flow fails, and never outlives it."""

    def __exit__(self, exc_type: Any, exc_value: Any, traceback: Any) -> None:
        # Prefect would wait for running tasks, which can take minutes.
        if exc_type is not None and self._executor is not None:
            for process in list(self._executor._processes.values()):
                process.kill()
        super().__exit__(exc_type, exc_value, traceback)

    @classmethod
    def of(cls, count: int, threads: int) -> "Workers":
        # The tracker cleans up after killed workers in any case, and would warn users about it.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        return cls(count, initializer=_start_worker, initargs=(threads,))


def _start_worker(threads: int) -> None:
    # Ctrl-C reaches the whole process group, and the flow's process alone should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    from oodlink.runtime import set_threads

    set_threads(threads)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def named(task: Task[..., Result], subject: str) -> Task[..., Result]:
    """`task`, to be run under a name that says what it works on."""
    return task.with_options(task_run_name=f"{task.name} {subject}")


async def on_worker(task: Task[..., Result], subject: str, *arguments: Any) -> Result:
    """Run `task` in the pool.

    Awaiting results, in place of passing futures on, means that only tasks whose inputs are ready
    wait in the pool's queue. A task that is not ready would hold a worker's place.
    """
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        # After a failure elsewhere, the loop is closed and nobody waits.
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(done.set)

    try:
        future = named(task, subject).submit(*arguments)
        future.wrapped_future.add_done_callback(wake)  # type: ignore[attr-defined]
        await done.wait()
        return await asyncio.to_thread(future.result)
    except BrokenExecutor:
        raise OodlinkError(
            "A worker process was killed, most likely for lack of memory. Run the command again "
            "with fewer --workers: finished steps are kept."
        ) from None


async def in_turns(jobs: Iterable[Awaitable[Result]], at_once: int) -> list[Result]:
    """The results of `jobs` in order. Starting few at a time keeps a worker on one split."""
    waiting, results = enumerate(jobs), {}

    async def take_turns() -> None:
        for place, job in waiting:
            results[place] = await job

    await asyncio.gather(*(take_turns() for _ in range(at_once)))
    return [results[place] for place in sorted(results)]
