"""`oodlink serve` beside `mlflow models serve`, on Gowalla from `OODLINK_DATA`.

The targets are against the first release.
An argument gives the minutes of mixed load, 10 by default. Exits with 1 if a target is missed.
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measuring import processor
from benchmarks.release import RELEASE, released_environment
from oodlink import Graph, LinkPredictor, read_graph
from oodlink.io.writers.text_table import Table
from oodlink.ops.registry.mlflow_models import write_pyfunc
from oodlink.utils.files import data_folder
from oodlink.utils.resources import available_cores

CLIENTS, SECONDS_EACH = 8, 10
MOST_SLOWDOWN, LEAST_SPEEDUP = 5, 10
MIX = {"one pair": 0.70, "top 10": 0.25, "one new edge": 0.049, "1,000 pairs": 0.001}

_WRITE_RELEASED = """
import sys
from pathlib import Path
from oodlink import LinkPredictor, read_graph
from tasks.mlflow_models import write_pyfunc
graph, folder = read_graph(sys.argv[1]), Path(sys.argv[2])
LinkPredictor().fit(graph).save(folder / "released-model")
write_pyfunc(folder / "released-model", graph, folder / "released")
"""
_RANDOM = np.random.default_rng(0)

# From a kind of request and a generator to a path and any body.
Requests = Callable[[str, np.random.Generator], tuple[str, object]]


def requests_on(graph: Graph) -> Requests:
    names = graph.names
    assert names is not None

    def pairs(count: int, rng: np.random.Generator) -> list[dict[str, str]]:
        ends = rng.integers(graph.num_nodes - 1, size=(count, 2))
        ends[:, 1] += ends[:, 1] >= ends[:, 0]
        return [{"source": source, "target": target} for source, target in names[ends]]

    def request(kind: str, rng: np.random.Generator) -> tuple[str, object]:
        if kind == "top 10":
            return f"/v1/links?node={names[rng.integers(len(names))]}&k=10", None
        path, key = {
            "mlflow": ("/invocations", "dataframe_records"),
            "one new edge": ("/v1/edges", "edges"),
        }.get(kind, ("/v1/score", "pairs"))
        return path, {key: pairs(1000 if kind == "1,000 pairs" else 1, rng)}

    return request


def load(
    port: int, requests: Requests, mix: dict[str, float], clients: int, seconds: float
) -> dict[str, list[float]]:
    """Each client asks again as soon as it has its answer. Gives the seconds that each took."""
    taken, end = defaultdict(list), time.perf_counter() + seconds

    def ask(rng: np.random.Generator) -> None:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            while (start := time.perf_counter()) < end:
                kind = list(mix)[
                    int(np.searchsorted(np.cumsum([*mix.values()])[:-1], rng.random()))
                ]
                path, body = requests(kind, rng)
                method, text = (
                    ("GET", None) if body is None else ("POST", json.dumps(body).encode())
                )
                connection.request(method, path, text, {"Content-Type": "application/json"})
                answer = connection.getresponse()
                content = answer.read()
                assert answer.status == 200, content
                taken[kind].append(time.perf_counter() - start)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(ask, _RANDOM.spawn(clients)))
    return taken


@contextmanager
def server(
    *command: object, environment: Mapping[str, str] = os.environ
) -> Iterator[tuple[psutil.Popen, int]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    arguments = [*map(str, command), "--port", str(port)]
    process = psutil.Popen(
        arguments,
        env={**environment, "PATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not _is_healthy(port):
            assert process.poll() is None, f"{command[0]} did not start."
            time.sleep(0.5)
        yield process, port
    finally:
        for member in [*process.children(recursive=True), process]:
            member.kill()


def _is_healthy(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def alone_and_together(port: int, requests: Requests, kind: str) -> tuple[float, float]:
    """The median seconds of one client, and the requests a second of several."""
    _, alone, together = (
        load(port, requests, {kind: 1}, clients, seconds)[kind]
        for clients, seconds in ((1, 2), (1, SECONDS_EACH), (CLIENTS, SECONDS_EACH))
    )
    found = float(np.median(alone)), len(together) / SECONDS_EACH
    print(kind, *found, file=sys.stderr)
    return found


def main(minutes: str = "10") -> int:
    graph = read_graph(file := data_folder() / "gowalla/gowalla.txt.gz")
    requests, found = requests_on(graph), {}
    with tempfile.TemporaryDirectory() as scratch:
        model, pyfunc, state = (Path(scratch, name) for name in ("model", "pyfunc", "state"))
        LinkPredictor().fit(graph).save(model)
        write_pyfunc(model, graph, pyfunc)
        write_released = [sys.executable, "-c", _WRITE_RELEASED, str(file), scratch]
        subprocess.run(write_released, env=released_environment(), check=True)
        for peer, folder, environment in (
            (f"MLflow's server on {RELEASE}", Path(scratch, "released"), released_environment()),
            ("MLflow's server on this code", pyfunc, os.environ),
        ):
            command = "mlflow", "models", "serve", "-m", folder, "--env-manager", "local"
            with server(*command, environment=environment) as (_, port):
                found[peer] = alone_and_together(port, requests, "mlflow")
        with server("oodlink", "serve", file, "--model", model, "--state", state) as running:
            process, port = running
            for kind in ("one pair", "top 10", "one new edge"):
                found[kind] = alone_and_together(port, requests, kind)
            taken, memory = defaultdict[str, list[float]](list), []
            for _ in range(10):
                memory.append(process.memory_info().rss / 1e6)
                for kind, times in load(port, requests, MIX, CLIENTS, 6 * float(minutes)).items():
                    taken[kind] += times
            memory.append(process.memory_info().rss / 1e6)
    rows = [
        [kind, f"{1000 * median:.1f}", f"{rate:,.0f}"] for kind, (median, rate) in found.items()
    ]
    header = ["request", "median ms, 1 client", f"requests a second, {CLIENTS} clients"]
    print(Table(f"On {available_cores()} cores of {processor()}", header, rows).markdown())
    rows = [
        [
            kind,
            f"{len(taken[kind]):,}",
            *(f"{1000 * t:.0f}" for t in np.percentile(taken[kind] or [0], [50, 99])),
        ]
        for kind in MIX
    ]
    header = ["request", "count", "median ms", "99th percentile ms"]
    print(Table(f"{minutes} minutes of mixed load from {CLIENTS} clients", header, rows).markdown())
    print("Resident MB after each tenth of that time:", *(f"{size:.0f}" for size in memory))
    (their_median, their_rate), _, (_, rate), (median, _), _ = found.values()
    return int(median > MOST_SLOWDOWN * their_median or rate < LEAST_SPEEDUP * their_rate)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
