"""What `mlflow run` starts: one oodlink command, recorded in the run that MLflow made for it.

Given the arguments `predict graph.csv --top=`, this module runs `oodlink predict graph.csv`: an
MLproject cannot leave an option out, so one with an empty value is dropped here.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import textwrap

import psutil
from mlflow import MlflowClient

from oodlink.ops.tracking.runs import DESCRIPTION, MAX_TAG_LENGTH
from oodlink.ops.tracking.store import own_database_uri

_REFUSED = 3
# What MLflow calls a run that was given no --run-name, such as `capable-fly-788`.
_RANDOM_NAME = r"[a-z]+-[a-z]+-\d+"


def main(arguments: list[str]) -> int:
    words = [word for word in arguments if not re.fullmatch(r"--[\w-]+=", word)]
    os.chdir(_callers_folder())
    store, run_id = os.environ.pop("MLFLOW_TRACKING_URI"), os.environ.pop("MLFLOW_RUN_ID")
    os.environ.pop("MLFLOW_EXPERIMENT_ID", None)
    # oodlink knows where its own store keeps artifacts only if this variable is unset.
    if store != own_database_uri():
        os.environ["MLFLOW_TRACKING_URI"] = store
    client, printed, status = MlflowClient(store), list[str](), None
    if re.fullmatch(_RANDOM_NAME, client.get_run(run_id).info.run_name):
        client.update_run(run_id, name=f"oodlink {words[0]}")
    try:
        status = _run(words, printed)
        # `retrain` did not fail if its gate refused the candidate.
        status = 0 if status == _REFUSED else status
    finally:
        client.set_tag(run_id, DESCRIPTION, _description(words, printed))
        # `mlflow run` would end the run too, but not if it was killed meanwhile.
        client.set_terminated(run_id, "FINISHED" if status == 0 else "FAILED")
    return status


def _callers_folder() -> str:
    """MLflow starts its shell in the project's folder, but the user's paths start at their own."""
    parents = psutil.Process().parents()
    return next(parent for parent in parents if parent.name() not in ("bash", "cmd.exe")).cwd()


def _run(words: list[str], printed: list[str]) -> int:
    # -P keeps a `tasks.py` of the user's from shadowing ours.
    command = [sys.executable, "-P", "-m", "oodlink", *words]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        # Ctrl-C reaches the command as well, which needs time to stop its workers.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for line in process.stdout or ():
            print(line, end="", flush=True)
            printed.append(line)
    return process.returncode


def _description(words: list[str], printed: list[str]) -> str:
    """The command and the end of its output, indented so that Markdown shows them as they are."""
    command = f"    $ {shlex.join(['oodlink', *words])}\n"[: MAX_TAG_LENGTH // 2]
    lines = textwrap.indent("".join(printed), "    ")
    if len(lines) > (room := MAX_TAG_LENGTH - len(command)):
        lines = lines[-room:].partition("\n")[2]
    return command + lines


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
