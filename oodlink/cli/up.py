"""`oodlink up`: its options, and what it prints."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from oodlink.cli.printing import notice
from oodlink.utils.errors import InputError

if TYPE_CHECKING:
    from oodlink.ops.discovery import Address
    from oodlink.servers.jobs import Job

PREFECT_PORT, MLFLOW_PORT = 4200, 5000
_PORT_HELP = "The port of the {} server. 0 takes any free port."
PrefectPort = Annotated[
    int, Option(metavar="PORT", min=0, max=65535, help=_PORT_HELP.format("Prefect"))
]
MlflowPort = Annotated[
    int, Option(metavar="PORT", min=0, max=65535, help=_PORT_HELP.format("MLflow"))
]


def up(
    jobs: Annotated[
        Path | None, Argument(metavar="[JOBS.toml]", help="A file of flows to run on a schedule.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address on which both servers listen.")
    ] = "127.0.0.1",
    prefect_port: PrefectPort = PREFECT_PORT,
    mlflow_port: MlflowPort = MLFLOW_PORT,
    allow_remote: Annotated[
        bool, Option("--allow-remote", help="Allow a --host that other machines can reach.")
    ] = False,
) -> None:
    """Run the Prefect and MLflow servers, and the scheduled jobs, until Ctrl-C."""
    from oodlink.servers.addresses import resolved_host
    from oodlink.servers.up import serve

    if prefect_port == mlflow_port != 0:
        raise InputError(
            f"--prefect-port and --mlflow-port must differ, but both are {mlflow_port}."
        )
    ports = {"prefect": prefect_port, "mlflow": mlflow_port}
    try:
        serve(jobs, resolved_host(host, allow_remote), ports, _print_addresses, _say)
    except KeyboardInterrupt:
        _say("Stopped.")


def _print_addresses(servers: dict[str, "Address"], jobs: list["Job"], paused: set[str]) -> None:
    from oodlink.servers.schedules import described

    print(f"Prefect: {servers['prefect'].page}")
    print(f"MLflow:  {servers['mlflow'].page}", flush=True)
    for job in jobs:
        alerts = f", alerts to {' and '.join(job.alerts.to)}" if job.alerts.to else ""
        notice(f"Job {job.name}: {job.flow}, {described(job.schedule, job.name in paused)}{alerts}")
    _say("Ready. Ctrl-C stops everything.")


def _say(message: str) -> None:
    notice(f"{time.strftime('%Y-%m-%d %H:%M:%S')}  {message}")
