"""What runs on a Dask worker: the checks before work starts, and the set-up around each task."""

from collections.abc import Callable
from typing import Any

import psutil
import torch
from prefect import Task, get_client
from prefect.context import SettingsContext
from prefect.events.clients import PrefectEventsClient
from prefect.events.worker import EventsWorker, emit_events_to_cloud
from prefect.logging.handlers import APILogHandler
from prefect.settings import get_current_settings

from oodlink.experiments.planning import Machine
from oodlink.models.runtime import Runtime, set_threads
from oodlink.ops.cache import sharing
from oodlink.ops.runners.user_code import PackedCode, with_references
from oodlink.ops.shared_store import SharedStore, without_credentials
from oodlink.utils.errors import InputError
from oodlink.utils.files import home_folder, require_writable
from oodlink.utils.resources import available_memory

# Raises an `InputError` on a machine that a job does not suit.
Check = Callable[[], object]


def describe_machine(
    store: SharedStore,
    probe: str,
    settings: Any,
    device: str,
    backend: str,
    check: Check | None,
    worker: Any,
) -> Machine:
    """This worker's device and memory. Raises an `InputError` if the worker cannot be used."""
    _require_one_thread(worker)
    require_writable(home_folder(), "Start it with another OODLINK_HOME.")
    if not store.has(probe):
        raise InputError(
            f"It does not see what this machine wrote to {store}. Give --artifacts a URL that "
            "means the same place on every machine."
        )
    with SettingsContext(**settings):
        _require_prefect()
        _report_to_current_server()
    if check is not None:
        check()
    runtime = Runtime.choose(device, backend)
    memory = available_memory() + psutil.Process().memory_info().rss
    if limit := worker.memory_manager.memory_limit:
        # Beyond this share, Dask pauses a worker.
        memory = min(memory, int(limit * (worker.memory_manager.memory_pause_fraction or 1)))
    return Machine(runtime, memory, torch.cuda.mem_get_info()[0] if runtime.device == "cuda" else 0)


def run_task(
    task: Task[..., Any], arguments: tuple[Any, ...], store: SharedStore, threads: int, worker: Any
) -> Any:
    """Call the task's function. The set-up is per task, since several flows may share a worker."""
    try:
        _require_one_thread(worker)
        set_threads(threads)
        with sharing(store):
            return task.fn(*with_references(arguments, PackedCode.unpack))
    finally:
        _report_to_current_server()


def flush_logs(worker: Any) -> None:
    """Send the logs that are waiting, since a private Prefect server ends with its flow."""
    APILogHandler().flush()


def _report_to_current_server() -> None:
    """Prefect would send task states to the first server that this process saw, for ever."""
    address = get_current_settings().api.url
    is_self_hosted = address is not None and not emit_events_to_cloud()
    EventsWorker.set_client_override(
        PrefectEventsClient if is_self_hosted else None, api_url=address
    )


def _require_one_thread(worker: Any) -> None:
    # Tasks in one process would share torch's random generator, and draw each other's numbers.
    if (count := worker.state.nthreads) != 1:
        raise InputError(
            f"A worker that runs {count} tasks at once gives results that cannot be repeated. "
            "Start workers with --nthreads 1, and with --nworkers N to use N cores."
        )


def _require_prefect() -> None:
    if (address := get_current_settings().api.url) is None:
        return
    with get_client(sync_client=True) as client:
        if client.api_healthcheck() is not None:
            raise InputError(
                f"It cannot reach the Prefect server at {without_credentials(address)}, to which "
                "tasks report. A server on loopback serves only workers on its own machine: set "
                "PREFECT_API_URL to one that all of them reach."
            )
