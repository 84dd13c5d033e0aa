"""The task runner for a Dask cluster whose machines share no disk."""

import asyncio
import inspect
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any, Self

from distributed import Client, Future, KilledWorker
from prefect import Task
from prefect.utilities.callables import get_call_parameters
from prefect_dask.client import PrefectDaskClient
from prefect_dask.task_runners import DaskTaskRunner

from oodlink.models.runtime import Runtime
from oodlink.ops.cache import sharing
from oodlink.ops.runners.cluster import Cluster
from oodlink.ops.runners.dask_client import (
    CONNECT_SECONDS,
    connect,
    on_every_worker,
    sealed,
    survey,
    working_workers,
)
from oodlink.ops.runners.dask_worker import run_task, send_records, stand_in
from oodlink.ops.runners.user_code import Parcel, pack, with_references
from oodlink.ops.runners.workers import finishing, remote_workers
from oodlink.utils.errors import InputError, OodlinkError

# Long enough for a nanny, or a cluster's manager, to replace the last worker.
_MOST_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_COUNTS = 5
_ANY_RUNTIME = Runtime("cpu", "torch")
_RESUME = "Run it again: finished steps are kept."


class DaskWorkers(DaskTaskRunner):
    """While it is entered, `on_worker` sends tasks here, and the cache is shared."""

    def __init__(self, cluster: Cluster, threads: int, runtime: Runtime = _ANY_RUNTIME) -> None:
        super().__init__(address=cluster.address)
        self.target, self.threads, self.runtime, self.count = cluster, threads, runtime, 0
        self._parcels: dict[str, Parcel] = {}

    def duplicate(self) -> "DaskWorkers":
        return DaskWorkers(self.target, self.threads, self.runtime)

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            # Closing the client makes the scheduler cancel all that it asked for.
            client = self._exit_stack.enter_context(connect(self.target.address, _Client))
            self._client, client.seal = client, self._sealed
            self.count = len(survey(client, self.target, self.runtime.device, self.runtime.backend))
            self._exit_stack.enter_context(sharing(self.target.store))
            self._exit_stack.callback(remote_workers.reset, remote_workers.set(self))
        except BaseException:
            self.__exit__(None, None, None)
            raise
        self._counted = self._last_seen = time.monotonic()
        return self

    def __exit__(self, *ending: Any) -> None:
        try:
            if ending[0] is None and self.count:
                with suppress(OSError):
                    on_every_worker(self.client, send_records, CONNECT_SECONDS)
        finally:
            super().__exit__(*ending)

    async def run(self, task: Task[..., Any], *arguments: Any) -> Any:
        future = self.submit(task, get_call_parameters(task.fn, arguments, {}))
        done, state = finishing(future), None
        while state is None:
            self._require_workers()
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), timeout=1)
            if done.is_set():
                state = await asyncio.to_thread(self._state_of, future.wrapped_future)
        return await asyncio.to_thread(state.result)

    def _state_of(self, future: Future) -> Any:
        """None if it does not come: a worker can die between ending a task and handing it over."""
        try:
            return future.result(timeout=CONNECT_SECONDS)
        except Exception as error:
            if isinstance(error, TimeoutError) and future.status != "error":
                return None
            # Explained here, since asyncio would take a cancelled future for its own cancellation.
            raise self._explained(error) from None

    def _require_workers(self) -> None:
        """Dask itself would wait for ever for a worker to come back."""
        if (now := time.monotonic()) - self._counted < _SECONDS_BETWEEN_COUNTS:
            return
        self._counted = now
        try:
            if working_workers(self.client):
                self._last_seen = now
            lack = "has had no worker that takes tasks"
        except (OSError, AttributeError):
            lack = "has not answered"
        if now - self._last_seen > _MOST_SECONDS_WITHOUT_WORKERS:
            raise OodlinkError(
                f"The Dask scheduler at {self.address} {lack} for "
                f"{_MOST_SECONDS_WITHOUT_WORKERS} seconds. {_RESUME}"
            )

    def _explained(self, error: BaseException) -> BaseException:
        if isinstance(error, KilledWorker):
            return OodlinkError(
                "One task killed several Dask workers, most likely for lack of memory. Give them "
                f"a higher --memory-limit. {_RESUME}"
            )
        if isinstance(error, ImportError):
            return InputError(f"A Dask worker that joined later cannot be used. {error}")
        if isinstance(error, CancelledError) or self.client.status != "running":
            return OodlinkError(f"The Dask scheduler at {self.address} was lost. {_RESUME}")
        return error

    def _sealed(self, engine: Callable[..., Any], arguments: dict[str, Any]) -> Callable[..., Any]:
        def packed(reference: str) -> str:
            if reference not in self._parcels:
                self._parcels[reference] = pack(reference)
            return reference

        with_references(arguments["parameters"], packed)
        if context := arguments["context"].get("flow_run_context"):
            context.update(flow=stand_in(context["flow"]), parameters={})
        store = self.target.store
        return sealed(partial(run_task, engine, arguments, self._parcels, store, self.threads))


class _Sealing(Client):
    seal: Callable[[Callable[..., Any], dict[str, Any]], Callable[..., Any]]

    def submit(self, func: Callable[..., Any], **given: Any) -> Any:  # type: ignore[override]
        for_dask = inspect.signature(Client.submit).parameters
        arguments = {name: value for name, value in given.items() if name not in for_dask}
        key = f"{arguments['task'].name}-{arguments['task_run_id'].hex}"
        return super().submit(self.seal(func, arguments), key=key)


class _Client(PrefectDaskClient, _Sealing):
    """prefect-dask turns a task into a call of its engine, which is then sealed and submitted."""
