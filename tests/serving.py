"""A real `oodlink up` on free ports, and its servers as any client sees them."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import psutil

from tests.running import PROGRAM
from tests.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Up:
    process: psutil.Popen
    folder: Path
    prefect_page: str
    mlflow_page: str

    def said(self):
        return (self.folder / "up.log").read_text()

    def prefect(self, path, body=None):
        return _ask(f"{self.prefect_page}/api/{path}", body)

    def mlflow(self, path, body=None):
        return _ask(f"{self.mlflow_page}/api/2.0/mlflow/{path}", body)

    def runs(self, *states):
        where = {"state": {"name": {"any_": states}}}
        return self.prefect("flow_runs/filter", {"flow_runs": where, "sort": "START_TIME_ASC"})

    def tasks(self, run):
        return self.prefect("task_runs/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})

    def mlflow_runs(self, experiment):
        found = self.mlflow(f"experiments/get-by-name?experiment_name={experiment}")["experiment"]
        return self.mlflow("runs/search", {"experiment_ids": [found["experiment_id"]]})["runs"]

    def start(self, deployment, **parameters):
        identifier = self.prefect(f"deployments/name/{deployment}")["id"]
        return self.prefect(f"deployments/{identifier}/create_flow_run", {"parameters": parameters})

    def state(self, run):
        return self.prefect(f"flow_runs/{run['id']}")["state"]

    def ending(self, run):
        endings = "COMPLETED", "FAILED", "CRASHED", "CANCELLED"
        return eventually(lambda: (state := self.state(run))["type"] in endings and state)

    def history(self, run):
        states = self.prefect(f"flow_run_states/?flow_run_id={run['id']}")
        return [state["name"] for state in states]

    def child(self, word):
        [found] = [child for child in self.process.children() if word in child.cmdline()]
        return found

    def run_processes(self):
        return self.child("oodlink.servers.runner").children()


@contextmanager
def answering(status_of):
    """A web server that answers with `status_of(path)`. Yields its address and what was posted."""
    posted = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status_of(self.path))
            self.send_header("Content-Length", "0")
            self.end_headers()

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            posted.append((self.path, json.loads(body or "null")))
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", posted
        finally:
            server.shutdown()


def environment_in(folder, **more):
    kept = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
    return kept | {"OODLINK_HOME": str(folder / "home")} | more


@contextmanager
def running_up(folder, *arguments, **environment):
    """It works in `folder`, among modules that have the names of our packages."""
    (folder / "flows").mkdir(parents=True, exist_ok=True)
    for name in ("tasks.py", "flows/__init__.py"):
        (folder / name).write_text("raise SystemExit('shadowed')")
    with (folder / "up.log").open("w") as log:
        process = psutil.Popen(
            [PROGRAM, "up", "--prefect-port=0", "--mlflow-port=0", *arguments],
            cwd=folder,
            env=environment_in(folder, **environment),
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    try:
        said = (folder / "up.log").read_text
        eventually(lambda: "Ready." in said() or process.poll() is not None)
        assert process.poll() is None, said()
        yield Up(process, folder, *re.findall(r"(?:Prefect|MLflow): +(\S+)", said()))
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
        process.wait(60)


def _ask(address, body):
    method = "GET" if body is None else "POST"
    # Prefect answers 503 while SQLite is locked, and its own client tries again too.
    for _ in range(5):
        answer = httpx.request(method, address, json=body, timeout=120, trust_env=False)
        if answer.status_code != 503:
            break
        time.sleep(1)
    assert answer.is_success, answer.text
    return answer.json()
