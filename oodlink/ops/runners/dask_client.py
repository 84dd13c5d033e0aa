"""Reaching a Dask cluster, and making sure that its workers can give this machine's results."""

import asyncio
import logging
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Client, Security
from distributed.comm import core as comm
from prefect.context import SettingsContext

from oodlink.experiments.planning import Machine
from oodlink.ops.runners.cluster import SCHEDULER, Cluster
from oodlink.ops.runners.dask_worker import Check, describe_machine
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.source_hash import library_versions, package_hash

CONNECT_SECONDS = 10
# A worker's first job imports torch and Prefect, perhaps from a slow network disk.
_SURVEY_SECONDS = 180


def connect(address: str, kind: type[Client] = Client) -> Any:
    """A client, which opens no port of its own."""
    # Faults are raised as well, and Dask would log them with tracebacks.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        # A client would wait for ever at a port that accepts it and then says nothing.
        asyncio.run(asyncio.wait_for(_greet(address), CONNECT_SECONDS))
        return kind(address, timeout=CONNECT_SECONDS, set_as_default=False)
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
    """By address. A worker that has paused for lack of memory takes no work."""
    info = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=CONNECT_SECONDS)
    return {at: worker for at, worker in info["workers"].items() if worker["status"] == "running"}


def survey(
    client: Any, cluster: Cluster, device: str, backend: str, check: Check | None = None
) -> list[Machine]:
    """Refuses a cluster unless every worker has this code, and reaches the store and Prefect."""
    deadline = time.monotonic() + CONNECT_SECONDS
    while not working_workers(client):
        if time.monotonic() > deadline:
            raise InputError(
                f"The Dask scheduler at {cluster.address} has no workers. Start some with "
                f"`dask worker {cluster.address} --nthreads 1`."
            )
        time.sleep(0.2)
    settings = context.serialize() if (context := SettingsContext.get()) else None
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
    return machines


def on_every_worker(client: Any, job: Callable[[Any], Any], seconds: float) -> dict[str, Any]:
    """What `job(worker)` returned or raised, by address. It does not wait for running tasks."""
    call = sealed(job)

    async def beside_tasks(dask_worker: Any) -> Any:
        return await asyncio.to_thread(call, dask_worker)

    return client.run(beside_tasks, on_error="return", callback_timeout=seconds)


def sealed(job: Callable[[Any], Any]) -> Callable[..., Any]:
    """`job(worker)` as bytes, which only a worker with this very code unpacks.

    Other code might fail to unpack it, with an error that says nothing. The scheduler never does,
    so it needs only Dask, and its logs cannot show the arguments.
    """
    payload, code, versions = cloudpickle.dumps(job), package_hash(), library_versions()

    # It travels by value, so it may use nothing from around it but these three.
    def oodlink_task(worker: Any = None) -> Any:
        import pickle

        import distributed

        fix = "Install the same oodlink and libraries there, and restart the worker."
        try:
            # This turns Prefect's telemetry off, before anything imports Prefect.
            import oodlink.ops  # noqa: F401
            from oodlink.utils import source_hash
        except ImportError as error:
            raise ImportError(f"It cannot import oodlink: {error}. {fix}") from None
        if source_hash.package_hash() != code:
            own = source_hash.library_versions()
            others = [f"{n} {own.get(n)}, not {v}" for n, v in versions.items() if own.get(n) != v]
            raise ImportError(f"It has {'; '.join(others) or 'other code for oodlink'}. {fix}")
        return pickle.loads(payload)(worker or distributed.get_worker())

    return oodlink_task


@contextmanager
def _probe_in(cluster: Cluster) -> Iterator[str]:
    """The name of an entry that a worker sees only if the store is really shared."""
    name = f"probes/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory() as empty:
        cluster.store.publish(name, Path(empty))
    try:
        yield name
    finally:
        cluster.store.remove(name)
