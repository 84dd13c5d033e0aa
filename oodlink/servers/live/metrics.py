"""The service's Prometheus metrics."""

import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from oodlink.graph.links import links_of
from oodlink.servers.live.service import Service

_SECONDS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10


def registry_for(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    gauges: dict[str, tuple[str, Callable[[], float]]] = {
        "nodes": ("Nodes of the graph.", lambda: service.snapshot.graph.num_nodes),
        "links": ("Links of the graph.", lambda: len(links_of(service.snapshot.graph))),
        "stored_edges": ("Different edges that were sent.", lambda: service.store.count),
        "problems": ("The problems that /health lists.", lambda: len(service.problems())),
        "loaded_timestamp_seconds": (
            "When the model, the graph or the calibration was last swapped.",
            lambda: service.snapshot.loaded_at.timestamp(),
        ),
    }
    for name, (about, value) in gauges.items():
        Gauge(f"oodlink_{name}", about, registry=registry).set_function(value)
    return registry


class Measuring:
    """ASGI middleware. A path that is no route counts as `other`, so that labels stay few."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, routes: set[str]) -> None:
        self._app, self._routes = app, routes
        self._requests = Counter(
            "oodlink_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "oodlink_request_seconds",
            "Time to answer.",
            ["route"],
            registry=registry,
            buckets=_SECONDS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        route = scope["path"] if scope["path"] in self._routes else "other"
        started, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting_status)
        finally:
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - started)
