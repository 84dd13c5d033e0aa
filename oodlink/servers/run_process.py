"""The process of one served run. It leads a process group, which ends when its stdin closes.

python -m oodlink.servers.run_process FLOW RUN_ID
"""

import os
import signal
import sys
import threading
import time
from uuid import UUID

SECONDS_TO_STOP = 8


def _end_with_stdin() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    # As Ctrl-C does, this lets the flow remove its scratch files and record its ending.
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(SECONDS_TO_STOP)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    # A shell starts its background jobs with SIGINT ignored, and their children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_stdin, daemon=True).start()
    # Imported only now, since that takes seconds in which `up` may be killed.
    from oodlink.servers.execution import execute

    execute(sys.argv[1], UUID(sys.argv[2]))
