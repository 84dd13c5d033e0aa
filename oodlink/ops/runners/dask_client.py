"""Connecting to a Dask cluster, and checking that it can give the same results as this machine."""

import asyncio
import logging
import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, Security, WorkerPlugin
from distributed.comm import core as comm
from prefect.context import get_settings_context

from oodlink.experiments.planning import Machine
from oodlink.ops.environment import NO_TELEMETRY
from oodlink.ops.runners.cluster import SCHEDULER, Cluster
from oodlink.ops.runners.dask_worker import Check, describe_machine
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.source_hash import library_versions, package_hash

CONNECT_SECONDS = 10
# A worker's first job imports torch and Prefect, perhaps from a slow network disk.
_SURVEY_SECONDS = 180


def connect(address: str) -> Any:
    """A client of the scheduler at `address`. It opens no port of its own."""
    # Errors reach the user as messages. Dask would also log them, with tracebacks.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        # A client would wait for ever at a port that accepts it and then says nothing.
        asyncio.run(asyncio.wait_for(_greet(address), CONNECT_SECONDS))
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        cause = "" if isinstance(error, OSError) else f" ({error})"
        raise InputError(
            f"No Dask scheduler answers at {address}{cause}. Start one with `dask scheduler`, or "
            f"correct --dask or {SCHEDULER}."
        ) from None


async def _greet(address: str) -> None:
    options = Security().get_connection_args("client")
    await (await comm.connect(address, timeout=CONNECT_SECONDS, **options)).close()


def working_workers(client: Any) -> dict[str, Any]:
    """The workers that take tasks, by address. One that paused for lack of memory takes none."""
    info = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=CONNECT_SECONDS)
    return {at: worker for at, worker in info["workers"].items() if worker["status"] == "running"}


def survey(
    client: Any, cluster: Cluster, device: str, backend: str, check: Check | None = None
) -> list[Machine]:
    """Describe each worker. All must have this code, and must reach the store and Prefect."""
    _prepare_scheduler(client, cluster)
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler at {cluster.address} has no workers. Start some with "
            f"`dask worker {cluster.address} --nthreads 1`."
        ) from None
    settings = get_settings_context().serialize()
    with _probe_in(cluster) as probe:
        asked = cluster.store, probe, settings, device, backend, check
        try:
            answers = on_every_worker(client, partial(describe_machine, *asked), _SURVEY_SECONDS)
        except TimeoutError:
            raise OodlinkError(f"A worker of {cluster.address} hangs. Restart it.") from None
    for address, answer in answers.items():
        # One that has just died is no reason to refuse the others.
        if isinstance(answer, Exception) and not isinstance(answer, OSError):
            raise InputError(f"The Dask worker at {address} cannot be used. {answer}")
    if not (machines := [answer for answer in answers.values() if isinstance(answer, Machine)]):
        raise OodlinkError(f"No worker of {cluster.address} answers: {[*answers.values()]}")
    _prepare_later_workers(client)
    return machines


def on_every_worker(client: Any, job: Callable[[Any], Any], seconds: float) -> dict[str, Any]:
    """What `job(worker)` returned or raised, by address. It does not wait for running tasks."""
    call = version_checked(job, "check")

    async def beside_tasks(dask_worker: Any) -> Any:
        return await asyncio.to_thread(call, dask_worker)

    return client.run(beside_tasks, on_error="return", callback_timeout=seconds)


def version_checked(job: Callable[[Any], Any], name: str) -> Callable[..., Any]:
    """A function that runs `job(worker)`, but only on a worker with the same code as here.

    It holds the job as bytes. So other code gets a clear error before it fails to unpickle them,
    and the scheduler needs no oodlink and cannot log the job's arguments.
    """
    payload, code, versions = cloudpickle.dumps(job), package_hash(), library_versions()

    # This is pickled by value, so it may use no outer name but the three above.
    def run(worker: Any = None) -> Any:
        import pickle

        import distributed

        fix = "Install the same oodlink and libraries there, and restart the worker."
        try:
            from oodlink.utils import source_hash
        except ImportError as error:
            raise ImportError(f"It cannot import oodlink: {error}. {fix}") from None
        if source_hash.package_hash() != code:
            own = source_hash.library_versions()
            others = [f"{n} {own.get(n)}, not {v}" for n, v in versions.items() if own.get(n) != v]
            raise ImportError(f"It has {'; '.join(others) or 'other code for oodlink'}. {fix}")
        return pickle.loads(payload)(worker or distributed.get_worker())

    run.__name__ = name
    return run


def _prepare_scheduler(client: Any, cluster: Cluster) -> None:
    """The scheduler unpickles each task, so it needs this Prefect, with its telemetry off."""

    def prefect_version() -> str:
        os.environ.update(NO_TELEMETRY)
        return next((found.version for found in metadata.distributions(name="prefect")), "none")

    if (found := client.run_on_scheduler(prefect_version)) != (own := prefect_version()):
        raise InputError(
            f"The Dask scheduler at {cluster.address} needs Prefect {own}, and has {found}. Run "
            f"pip install prefect=={own} there, and restart it."
        )


def _prepare_later_workers(client: Any) -> None:
    """A worker that joins later must turn telemetry off before its first task imports Prefect."""

    # A local class is pickled by value, so a worker without oodlink can still start.
    class ConfigurePrefect(WorkerPlugin):
        def setup(self, worker: Any) -> None:
            os.environ.update(NO_TELEMETRY)
            with suppress(ImportError):
                import_module("oodlink.ops")

    # The scheduler keeps the plugin even if a worker dies while it is being sent.
    with suppress(OSError):
        client.register_plugin(ConfigurePrefect(), name="oodlink")


@contextmanager
def _probe_in(cluster: Cluster) -> Iterator[str]:
    """Write a test entry, which a worker sees only if the store is shared. Yields its name."""
    name = f"probes/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as empty:
        cluster.store.publish(name, Path(empty))
    try:
        yield name
    finally:
        cluster.store.remove(name)
