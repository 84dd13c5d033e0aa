"""prefect-dask's task runner, set up for a cluster whose machines share no disk."""

import asyncio
import time
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any, Self

from distributed import Future, KilledWorker
from prefect import Flow, Task
from prefect.context import get_run_context
from prefect_dask.task_runners import DaskTaskRunner

from oodlink.models.runtime import Runtime
from oodlink.ops.cache import sharing
from oodlink.ops.runners import dask_client
from oodlink.ops.runners.cluster import Cluster
from oodlink.ops.runners.dask_worker import flush_logs, run_task
from oodlink.ops.runners.step import step
from oodlink.ops.runners.user_code import pack, with_references
from oodlink.ops.runners.workers import done_event, named, remote_workers
from oodlink.utils.errors import InputError, OodlinkError

# Long enough for a nanny, or a cluster's manager, to replace the last worker.
_MOST_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_COUNTS = 5
_ANY_RUNTIME = Runtime("cpu", "torch")
_RESUME = "Run it again: finished steps are kept."


class DaskWorkers(DaskTaskRunner):
    """While it is entered, `on_worker` sends tasks to the cluster, and the cache is shared."""

    def __init__(self, cluster: Cluster, threads: int, runtime: Runtime = _ANY_RUNTIME) -> None:
        super().__init__(address=cluster.address)
        self.target, self.threads, self.runtime = cluster, threads, runtime

    def duplicate(self) -> "DaskWorkers":
        return DaskWorkers(self.target, self.threads, self.runtime)

    def __enter__(self) -> Self:
        with dask_client.connect(self.target.address) as client:
            device, backend = self.runtime.device, self.runtime.backend
            self.count = len(dask_client.survey(client, self.target, device, backend))
        self._pack, self._last_seen = cache(pack), time.monotonic()
        self._cleanup = ExitStack()
        self._cleanup.enter_context(sharing(self.target.store))
        self._cleanup.callback(remote_workers.reset, remote_workers.set(self))
        return super().__enter__()

    def __exit__(self, *ending: Any) -> None:
        self._cleanup.close()
        if ending[0] is None:
            with suppress(OSError):
                dask_client.on_every_worker(self.client, flush_logs, dask_client.CONNECT_SECONDS)
        # This closes the client, and the scheduler then drops the tasks that are waiting.
        super().__exit__(*ending)

    async def run(self, task: Task[..., Any], subject: str, *arguments: Any) -> Any:
        """Run the function of `task` on a worker, as a task of the same name."""
        packed = with_references(arguments, self._pack)
        job = partial(run_task, task, packed, self.target.store, self.threads)
        remote = named(step(dask_client.version_checked(job, task.fn.__name__)), subject)
        # Prefect sends the flow and its parameters with every task, and these may hold a graph.
        empty = {"flow": Flow(lambda: None, name="oodlink"), "parameters": {}}
        with get_run_context().model_copy(update=empty):
            future = self.submit(remote, {})
        done, state = done_event(future), None
        while state is None:
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), timeout=1)
            if done.is_set():
                state = await asyncio.to_thread(self._state_of, future.wrapped_future)
            if state is None:
                self._require_workers()
        try:
            return await asyncio.to_thread(state.result)
        except ImportError as error:
            raise InputError(f"A Dask worker that joined later cannot be used. {error}") from None

    def _state_of(self, future: Future) -> Any:
        """The task's final state, or None if its worker died before handing that over."""
        try:
            return future.result(timeout=dask_client.CONNECT_SECONDS)
        except KilledWorker:
            raise OodlinkError(
                "One task killed several Dask workers, most likely for lack of memory. Give them "
                f"a higher --memory-limit. {_RESUME}"
            ) from None
        except Exception as error:
            if isinstance(error, TimeoutError) and future.status != "error":
                return None
            if isinstance(error, CancelledError) or self.client.status != "running":
                lost = f"The Dask scheduler at {self.address} was lost. {_RESUME}"
                raise OodlinkError(lost) from None
            raise

    def _require_workers(self) -> None:
        """Fail once all workers have been gone for a while. Dask would wait for ever."""
        if (now := time.monotonic()) - self._last_seen < _SECONDS_BETWEEN_COUNTS:
            return
        try:
            if dask_client.working_workers(self.client):
                self._last_seen = now
            lack = "has had no worker that takes tasks"
        except (OSError, AttributeError):
            lack = "has not answered"
        if now - self._last_seen > _MOST_SECONDS_WITHOUT_WORKERS:
            raise OodlinkError(
                f"The Dask scheduler at {self.address} {lack} for "
                f"{_MOST_SECONDS_WITHOUT_WORKERS} seconds. {_RESUME}"
            )
