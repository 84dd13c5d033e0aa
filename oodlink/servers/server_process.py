"""A server in a process of its own. It prints a line when ready, and ends when its stdin closes.

    python -m oodlink.servers.server_process private|prefect|mlflow DESCRIPTOR_OF_A_LISTENING_SOCKET

On their own, `prefect server start` and `mlflow server` outlive a parent that is killed, and
Prefect's temporary server loses task history at exit.
"""

import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

import psutil

from oodlink.ops.databases import first_start
from oodlink.servers.addresses import address_of, answers
from oodlink.utils.files import home_folder

# No flow pauses or leaves cleanup to a worker, and polling for those would take time.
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
SECONDS_TO_RECORD = 1.5 * _FLUSH_SECONDS
_SECONDS_TO_STOP = 8


def start_module(arguments: list[str], log: IO[bytes], **options: Any) -> subprocess.Popen[bytes]:
    """Starts `python -m` with `arguments`, as the leader of a new process group."""
    return subprocess.Popen(
        # -P keeps a `flows/` in the user's folder from shadowing ours.
        [sys.executable, "-P", "-m", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        # Ctrl-C does not reach it, so it can still record how the runs ended.
        start_new_session=True,
        **options,
    )


def start_server(
    kind: str, listener: socket.socket, log: IO[bytes], environment: dict[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Runs this module as a child of the calling process."""
    arguments = ["oodlink.servers.server_process", kind, str(listener.fileno())]
    return start_module(arguments, log, env=environment, pass_fds=[listener.fileno()])


def report_ready() -> None:
    """Tells the process that called `start_module` that this one is ready."""
    print("ready", flush=True)
    # Nobody reads stdout from here on, and a full pipe would block this process.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def end_process_group(request: signal.Signals) -> NoReturn:
    """Sends `request` to the children, gives them time to end, and kills this process group."""
    children = psutil.Process().children()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.send_signal(request)
    psutil.wait_procs(children, _SECONDS_TO_STOP)
    os.killpg(os.getpid(), signal.SIGKILL)
    raise AssertionError("The process has been killed.")


def prefect_database() -> Path:
    return home_folder() / "prefect" / "prefect.db"


def serve_prefect(listener: socket.socket, is_private: bool) -> None:
    """A private server only records one command's flows. That of `up` has schedules and a UI."""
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
        # The UI offers only registered kinds of block, and alerts are sent through those.
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START=str(not is_private),
        PREFECT_SERVER_DATABASE_TIMEOUT="60",
        PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL=str(_FLUSH_SECONDS),
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL=str(_FLUSH_SECONDS),
        # Recorded one at a time, quick tasks pile up, and a command has to wait for them.
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE="100",
        PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS="2",
        # Leases in memory would be lost in a restart, and with them the runs that hold them.
        PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE=(
            "prefect.server.concurrency.lease_storage.filesystem"
        ),
    )
    # By default, any site that is open in the user's browser could start runs.
    os.environ.setdefault("PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS", "http://same-origin.invalid")
    # `prefect server start` runs this same app, but cannot be given a socket that is already open.
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(
        create_app(final=True), log_level="warning", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with first_start(prefect_database()):
        thread.start()
        while not server.started:
            if not thread.is_alive():
                sys.exit("The server stopped while it was starting.")
            time.sleep(0.05)
    report_ready()

    # A command that has waited for its tasks to be recorded says so before it closes stdin.
    if not sys.stdin.read():
        time.sleep(SECONDS_TO_RECORD)
    server.should_exit = True
    thread.join(timeout=10)


def serve_mlflow(listener: socket.socket) -> None:
    """Runs `mlflow server` with one worker, and without its job runners and its AI gateway."""
    from oodlink.ops.tracking.store import opening, own_artifacts, own_database_uri

    def end_with_stdin() -> None:
        sys.stdin.read()
        end_process_group(signal.SIGTERM)

    threading.Thread(target=end_with_stdin, daemon=True).start()
    database, artifacts = own_database_uri(), own_artifacts()
    os.environ.update(
        # The address may hold a password, which a command line would show to all users.
        MLFLOW_BACKEND_STORE_URI=database,
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
    )
    # MLflow hands no descriptor on to uvicorn but the standard ones, so the socket goes as stdin.
    # uvicorn then takes it for a Unix socket, and does not turn off TCP's delay of small packets.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    uvicorn = "--fd=0", "--log-level=warning", "--timeout-graceful-shutdown=2"
    options = [
        "--workers=1",
        "--no-serve-artifacts",
        f"--default-artifact-root={artifacts.as_uri()}",
        # uvicorn imports from its app folder first, which by default is the user's working folder.
        f"--uvicorn-opts={shlex.join([*uvicorn, f'--app-dir={artifacts.parent}'])}",
    ]
    with opening(database):
        command = [sys.executable, "-m", "mlflow", "server", *options]
        server = subprocess.Popen(command, stdin=listener.fileno(), stdout=sys.stderr)
        while not answers(f"{address_of(listener, '').api}/health", seconds=1):
            if server.poll() is not None:
                os._exit(1)
    report_ready()
    os._exit(server.wait())


if __name__ == "__main__":
    kind, inherited = sys.argv[1], socket.socket(fileno=int(sys.argv[2]))
    if kind == "mlflow":
        serve_mlflow(inherited)
    else:
        serve_prefect(inherited, is_private=kind == "private")
    # The interpreter's own exit would spend seconds on the server's modules and threads.
    os._exit(0)
