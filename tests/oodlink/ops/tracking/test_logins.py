"""A server that refuses the login is not taken for one that is down."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run, RunInfo

from oodlink import InputError
from oodlink.ops.registry.versions import Registry
from oodlink.ops.runners.retries import is_transient
from oodlink.ops.tracking.runs import Record, Tracker
from tests.running import refusal


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        status, text = self.server.answer
        self.server.requests += 1
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.requests, server.address = 0, f"http://ada:secret@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.address)
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "text", "message"),
    [
        (401, "You are not authenticated with secret.", "refused the login"),
        (403, '{"error_code": "PERMISSION_DENIED", "message": "secret"}', "refused the login"),
        (401, '{"detail": "Invalid token secret"}', "refused the login"),
        (403, "Invalid Host header - possible DNS rebinding attack detected", "--allowed-hosts"),
    ],
)
def test_a_refusal_is_named_at_once_and_quotes_no_password(server, status, text, message):
    server.answer = status, text
    printed = refusal("compare")
    with pytest.raises(InputError, match=message) as raised:
        Registry("links")
    assert message in printed
    assert "secret" not in printed + str(raised.value)
    assert server.requests == 2
    assert not is_transient(raised.value)


def test_a_refused_upload_is_not_tried_again(server, tmp_path, monkeypatch):
    server.answer = 403, ""
    place = f"{server.address}/api/2.0/mlflow-artifacts/artifacts/1"
    run = Run(RunInfo("a" * 32, "1", "ada", "RUNNING", 0, None, "active", place), None)
    monkeypatch.setattr("mlflow.store.tracking.rest_store.RestStore.get_run", lambda *_: run)
    (tmp_path / "report.html").touch()
    tracker = Tracker(MlflowClient(server.address), run, FileLock(tmp_path / "lock"))
    with pytest.raises(InputError, match="refused the login") as raised:
        tracker.log(Record(files=[tmp_path / "report.html"]))
    assert not is_transient(raised.value)
