"""A server in a process of its own. It prints a line when ready, and ends when its stdin closes.

    python -m oodlink.servers.server_process private|prefect|mlflow DESCRIPTOR_OF_A_LISTENING_SOCKET

The servers that Prefect's and MLflow's own commands start outlive a parent that is killed, and
Prefect's temporary one loses task history at exit.
"""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any

from oodlink.ops.databases import first_start
from oodlink.utils.files import home_folder

# Nothing here uses work pools or pauses, and polling for them would take time.
_UNUSED_SERVICES = "CLEANUP_RECONCILER", "PAUSE_EXPIRATIONS"
_SERVICES_FOR_DEPLOYMENTS = (
    "CANCELLATION_CLEANUP",
    "FOREMAN",
    "LATE_RUNS",
    "REPOSSESSOR",
    "SCHEDULER",
    "TRIGGERS",
)
# Prefect rounds this down to whole seconds, and with 0 it spins.
_FLUSH_SECONDS = 1


def start_server(
    kind: str, listener: socket.socket, log: IO[bytes], environment: dict[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Run this module as a child of the calling process."""
    return subprocess.Popen(
        # -P keeps a `flows/` in the user's folder from shadowing this one.
        [
            sys.executable,
            "-P",
            "-m",
            "oodlink.servers.server_process",
            kind,
            str(listener.fileno()),
        ],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        pass_fds=[listener.fileno()],
        # Out of Ctrl-C's reach, it can still record how the runs ended.
        start_new_session=True,
    )


def prefect_database() -> Path:
    return home_folder() / "prefect" / "prefect.db"


def serve_prefect(listener: socket.socket, is_private: bool) -> None:
    """A private server records the flows of one command. The other has schedules and pages."""
    home = home_folder() / "prefect"
    unused = _UNUSED_SERVICES + (_SERVICES_FOR_DEPLOYMENTS if is_private else ())
    os.environ.update({f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in unused})
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="WARNING",
        PREFECT_SERVER_UI_ENABLED=str(not is_private),
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        # The default is inside Prefect's installation, which may be read-only.
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_DATABASE_TIMEOUT="60",
        PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL=str(_FLUSH_SECONDS),
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL=str(_FLUSH_SECONDS),
        PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS="2",
        # Leases in memory would be lost in a restart, and with them the runs that hold them.
        PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE=(
            "prefect.server.concurrency.lease_storage.filesystem"
        ),
    )
    # By default, any site that is open in the user's browser could start runs.
    os.environ.setdefault("PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS", "http://same-origin.invalid")
    from prefect.server.api.server import create_app

    app = create_app(final=True)
    _serve(lambda: app, listener, first_start(prefect_database()), 1.5 * _FLUSH_SECONDS)


def serve_mlflow(listener: socket.socket) -> None:
    """What `mlflow server` runs in each worker, without its job runners and its AI gateway."""
    from oodlink.ops.tracking.store import opening, own_artifacts, own_database_uri

    database, artifacts = own_database_uri(), own_artifacts().as_uri()
    os.environ.update(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    # This is how `mlflow server` tells its workers where the data is.
    os.environ.update(_MLFLOW_SERVER_FILE_STORE=database, _MLFLOW_SERVER_ARTIFACT_ROOT=artifacts)

    def make_app() -> Any:
        from mlflow.server.fastapi_app import app
        from mlflow.server.handlers import initialize_backend_stores

        initialize_backend_stores(database, database, artifacts)
        return app

    _serve(make_app, listener, opening(database), seconds_to_flush=0)


def _serve(
    make_app: Callable[[], Any],
    listener: socket.socket,
    while_starting: AbstractContextManager[object],
    seconds_to_flush: float,
) -> None:
    import uvicorn

    with while_starting:
        config = uvicorn.Config(make_app(), log_level="warning", timeout_graceful_shutdown=2)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            if not thread.is_alive():
                sys.exit("The server stopped while it was starting.")
            time.sleep(0.05)
    print("ready", flush=True)
    # Nobody reads stdout from here on, and a full pipe would stop the server.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    sys.stdin.read()
    time.sleep(seconds_to_flush)
    server.should_exit = True
    thread.join(timeout=10)


if __name__ == "__main__":
    kind, inherited = sys.argv[1], socket.socket(fileno=int(sys.argv[2]))
    if kind == "mlflow":
        serve_mlflow(inherited)
    else:
        serve_prefect(inherited, is_private=kind == "private")
    # The interpreter's own exit would spend seconds on the server's modules and threads.
    os._exit(0)
