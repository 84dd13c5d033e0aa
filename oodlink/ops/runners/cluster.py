"""The Dask cluster that flows use, if any. The environment names it, so deployments see it too."""

import os
from dataclasses import dataclass
from importlib.util import find_spec

from oodlink.ops.shared_store import SharedStore, without_credentials
from oodlink.utils.errors import InputError

SCHEDULER, ARTIFACTS = "OODLINK_DASK", "OODLINK_ARTIFACTS"


@dataclass(frozen=True)
class Cluster:
    address: str
    store: SharedStore


def choose_cluster(address: str | None, artifacts: str | None) -> Cluster | None:
    """Write --dask and --artifacts to the environment, and return the cluster that it names."""
    flags = {SCHEDULER: address, ARTIFACTS: artifacts}
    os.environ.update({name: value for name, value in flags.items() if value is not None})
    cluster = configured_cluster()
    if cluster is None and artifacts:
        raise InputError("--artifacts is for a cluster. Give its scheduler's address with --dask.")
    return cluster


def configured_cluster() -> Cluster | None:
    """The cluster that the environment names, or None if tasks are to run on this machine."""
    if not (address := os.environ.get(SCHEDULER, "").strip()):
        return None
    if address != without_credentials(address):
        raise InputError(
            f"The address of a Dask scheduler takes no credentials, as in tcp://host:8786. Correct "
            f"--dask or {SCHEDULER}, and set up TLS in Dask's own configuration."
        )
    if not (url := os.environ.get(ARTIFACTS, "").strip()):
        raise InputError(
            f"Dask workers need a place to share results. Give --artifacts or {ARTIFACTS} a URL "
            "that they and this machine can all write to, such as s3://bucket/oodlink."
        )
    if find_spec("prefect_dask") is None:
        raise InputError(
            f"A Dask cluster needs prefect-dask. In oodlink's folder, run pip install '.[dask]', "
            f"or leave out --dask and {SCHEDULER} to work on this machine."
        )
    return Cluster(address, SharedStore(url))
