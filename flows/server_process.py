"""A private Prefect server. It prints a line when it is ready, and ends when its stdin closes.

Prefect's own temporary server loses task history at exit and outlives a flow that is killed.
"""

import os
import socket
import sys
import threading
import time
from pathlib import Path

from tasks.databases import first_start

# These only serve deployments and automations, and their polling would take a core's time.
_UNUSED_SERVICES = (
    "CANCELLATION_CLEANUP",
    "CLEANUP_RECONCILER",
    "FOREMAN",
    "LATE_RUNS",
    "PAUSE_EXPIRATIONS",
    "REPOSSESSOR",
    "SCHEDULER",
    "TRIGGERS",
)
# Prefect rounds this down to whole seconds, and with 0 it spins.
_FLUSH_SECONDS = 1


def serve(database: Path, listener: socket.socket) -> None:
    os.environ.update({f"PREFECT_SERVER_SERVICES_{s}_ENABLED": "false" for s in _UNUSED_SERVICES})
    os.environ.update(
        PREFECT_HOME=str(database.parent),
        PREFECT_SERVER_UI_ENABLED="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_DATABASE_TIMEOUT="60",
        PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL=str(_FLUSH_SECONDS),
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL=str(_FLUSH_SECONDS),
    )
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(
        create_app(final=True), log_level="warning", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with first_start(database):
        thread.start()
        while not server.started:
            if not thread.is_alive():
                sys.exit("The server stopped while it was starting.")
            time.sleep(0.05)
    print("ready", flush=True)

    sys.stdin.read()
    time.sleep(1.5 * _FLUSH_SECONDS)
    server.should_exit = True
    thread.join(timeout=10)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
    # The interpreter's own exit would spend seconds on the server's modules and threads.
    os._exit(0)
