"""Running the service of `oodlink serve` on loopback, in this process or as the real command."""

import socket
import subprocess
import threading
from contextlib import closing, contextmanager

import httpx
import uvicorn

from oodlink.io.readers.options import ReadOptions
from oodlink.servers.live.app import make_app
from oodlink.servers.live.edge_store import EdgeStore
from oodlink.servers.live.loading import Loader
from oodlink.servers.live.service import Service
from oodlink.servers.live.sources import GraphSource, ModelSource
from tests.running import PROGRAM, hear_ctrl_c


class Client(httpx.Client):
    def __init__(self, address):
        super().__init__(base_url=address, timeout=120, trust_env=False)

    def links(self, node, **query):
        return (
            self.get("/v1/links", params={"node": node, **query}).raise_for_status().json()["links"]
        )

    def scores(self, *pairs):
        answer = self.post("/v1/score", json={"pairs": list(map(_as_object, pairs))})
        return answer.raise_for_status().json()["pairs"]

    def add(self, *edges):
        return self.post("/v1/edges", json={"edges": list(map(_as_object, edges))}).json()

    def health(self):
        return self.get("/health").raise_for_status().json()


def _as_object(row):
    keys = ("source", "target") if len(row) == 2 else ("source", "relation", "target")
    return dict(zip(keys, row, strict=True)) if isinstance(row, tuple) else row


@contextmanager
def serving(graph, state, model="pretrained", horizon=None, token=None, **reading):
    """A real server in a thread, which saves importing torch again."""
    sources = (
        GraphSource(str(graph), ReadOptions(**reading)),
        ModelSource(str(model), horizon, "cpu", 0),
    )
    with closing(EdgeStore(state)) as store, socket.create_server(("127.0.0.1", 0)) as listener:
        service = Service(Loader(*sources, store), store, 0.1, "auto", print)
        app = make_app(service, token, {"localhost", "127.0.0.1"})
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        service.start()
        thread.start()
        try:
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
            service.stop()


@contextmanager
def serve_command(*arguments):
    command = [PROGRAM, "serve", "--port=0", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        try:
            with Client(process.stdout.readline().split()[-1]) as client:
                yield process, client
        finally:
            process.kill()
