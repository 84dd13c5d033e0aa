"""What runs on a Dask worker around a task. Any worker may be new, so each task sets it up."""

import ctypes
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import psutil
import torch
from prefect import Flow, get_client
from prefect.context import SettingsContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from oodlink.experiments.planning import Machine
from oodlink.models.runtime import Runtime, set_threads
from oodlink.ops.cache import sharing
from oodlink.ops.runners.user_code import Parcel, with_references
from oodlink.ops.shared_store import SharedStore, without_credentials
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.files import home_folder, require_writable
from oodlink.utils.resources import available_memory

_SECONDS_BETWEEN_LOOKS = 0.5
# Raises an `InputError` on a machine that a job does not suit.
Check = Callable[[], object]
_reporting = threading.Lock()


class _Cancelled(OodlinkError):
    def __init__(self, message: str = "The flow that wanted this task has ended.") -> None:
        super().__init__(message)


def describe_machine(
    store: SharedStore,
    probe: str,
    settings: Any,
    device: str,
    backend: str,
    check: Check | None,
    worker: Any,
) -> Machine:
    _require_one_thread(worker)
    require_writable(home_folder(), "Start it with another OODLINK_HOME.")
    if not store.has(probe):
        raise InputError(
            f"It does not see what this machine wrote to {store}. Give --artifacts a URL that "
            "means the same place on every machine."
        )
    _require_prefect(SettingsContext(**settings))
    if check is not None:
        check()
    runtime = Runtime.choose(device, backend)
    memory = available_memory() + psutil.Process().memory_info().rss
    if limit := worker.memory_manager.memory_limit:
        # Beyond this share, Dask pauses a worker.
        memory = min(memory, int(limit * (worker.memory_manager.memory_pause_fraction or 1)))
    return Machine(runtime, memory, torch.cuda.mem_get_info()[0] if runtime.device == "cuda" else 0)


def run_task(
    engine: Callable[..., Any],
    arguments: dict[str, Any],
    parcels: Mapping[str, Parcel],
    store: SharedStore,
    threads: int,
    worker: Any,
) -> Any:
    """Call Prefect's task engine."""
    _require_one_thread(worker)
    set_threads(threads)
    with _reporting, sharing(store), _until_cancelled(worker):
        parameters = with_references(arguments["parameters"], lambda r: parcels[r].unpack())
        return engine(**arguments | {"parameters": parameters})


def send_records(worker: Any) -> None:
    """A private Prefect server ends with its flow, so what tasks have queued for it cannot wait."""
    # Draining stops Prefect's senders, which a running task still needs.
    if _reporting.acquire(blocking=False):
        try:
            APILogWorker.drain_all(timeout=5)
            EventsWorker.drain_all(timeout=5)
        finally:
            _reporting.release()


def stand_in(flow: Flow) -> Flow:
    """For the context of a task. The flow itself would bring along its data and its cluster."""
    return Flow(_elsewhere, name=flow.name)


def _elsewhere() -> None:
    """Never called."""


def _require_one_thread(worker: Any) -> None:
    # Tasks in one process would share torch's random generator, and draw each other's numbers.
    if (count := worker.state.nthreads) != 1:
        raise InputError(
            f"A worker that runs {count} tasks at once gives results that cannot be repeated. "
            "Start workers with --nthreads 1, and with --nworkers N to use N cores."
        )


def _require_prefect(context: SettingsContext) -> None:
    if (address := context.settings.api.url) is None:
        return
    with context, get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise InputError(
                f"It cannot reach the Prefect server at {without_credentials(address)}, to which "
                "tasks report. A server on loopback serves only workers on its own machine: set "
                "PREFECT_API_URL to one that all of them reach."
            )


@contextmanager
def _until_cancelled(worker: Any) -> Iterator[None]:
    """Dask only marks a running task whose flow has ended, and would let it run for hours."""
    key, thread = worker.get_current_task(), ctypes.c_ulong(threading.get_ident())
    done, ending = threading.Event(), threading.Lock()

    def watch() -> None:
        while not done.wait(_SECONDS_BETWEEN_LOOKS):
            with ending:
                state = getattr(worker.state.tasks.get(key), "state", None)
                if state == "cancelled" and not done.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Cancelled))
                    return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with ending:
            done.set()
