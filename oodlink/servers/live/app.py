"""The routes of `oodlink serve`."""

from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from oodlink.graph.links import links_of
from oodlink.io.readers.name_index import UnknownNodeError
from oodlink.reports.pages import render_page
from oodlink.servers.live import schemas
from oodlink.servers.live.edge_store import StoreError
from oodlink.servers.live.guards import Guard, fault_text, refused, rows_in
from oodlink.servers.live.metrics import Measuring, registry_for
from oodlink.servers.live.schemas import LONGEST_NAME, MOST_LINKS, Edge, Pair, body_of
from oodlink.servers.live.service import Service
from oodlink.utils.errors import InputError
from oodlink.version import __version__

Text = Annotated[str, Query(min_length=1, max_length=LONGEST_NAME)]
Side = Annotated[
    int | None,
    Query(ge=1, le=2, description="The side of a bipartite graph, if both have a node of this id."),
]
Count = Annotated[int, Query(ge=1, le=MOST_LINKS, description="How many links to list.")]
_STATUSES = {UnknownNodeError: 404, InputError: 400, ClientDisconnect: 400, StoreError: 503}


def make_app(service: Service, token: str | None, hosts: set[str]) -> FastAPI:
    # FastAPI's own page would load its scripts from the internet, and send the schema there too.
    app = FastAPIOffline(
        title="oodlink",
        summary="The likeliest links of a graph, with probabilities and reasons.",
        version=__version__,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        responses={"4XX": {"model": schemas.Refused, "description": "Refused"}},
    )
    _add_links(app, service)
    _add_status(app, service, registry := registry_for(service))
    _add_page(app, service)
    _add_errors(app)
    if token is not None:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    app.add_middleware(Guard, token, hosts)
    app.add_middleware(Measuring, registry, {getattr(route, "path", "") for route in app.routes})
    return app


def _add_links(app: FastAPI, service: Service) -> None:
    @app.post("/v1/score", response_model=schemas.Scores, openapi_extra=body_of("pairs", Pair))
    async def score_pairs(request: Request) -> Response:
        """Each pair's probability and reason. One that cannot be scored gets an `error`."""
        rows = await rows_in(request, "pairs", Pair)
        answers = iter(await service.score([row for row in rows if isinstance(row, Pair)]))
        pairs = [{"error": row} if isinstance(row, str) else next(answers) for row in rows]
        return JSONResponse({"pairs": pairs})

    @app.get("/v1/links", response_model=schemas.Links)
    async def likeliest_links(
        node: Text,
        k: Count = 10,
        side: Side = None,
        relation: Annotated[str | None, Query(description="List only this relation.")] = None,
        target_kind: Annotated[
            str | None, Query(description="List only this kind of node.")
        ] = None,
        links: Annotated[
            Literal["any", "new"], Query(description="In a forecast, `new` leaves out repeats.")
        ] = "any",
    ) -> Response:
        """A node's likeliest missing links, or in a forecast those of the next window."""
        filters = {"relation": relation, "target_kind": target_kind, "only_new": links == "new"}
        return JSONResponse({"links": await service.links(node.strip(), k, side, **filters)})

    @app.post("/v1/edges", response_model=schemas.Added, openapi_extra=body_of("edges", Edge))
    async def add_edges(request: Request) -> Response:
        """Add edges, and any nodes that they bring. Sending one again changes nothing."""
        rows = await rows_in(request, "edges", Edge)
        edges = {place: row for place, row in enumerate(rows) if isinstance(row, Edge)}
        added, nodes, faults = await service.add(list(edges.values()))
        places = list(edges)
        errors = {place: row for place, row in enumerate(rows) if isinstance(row, str)}
        errors |= {places[k]: fault for k, fault in faults.items()}
        listed = [{"index": place, "error": errors[place]} for place in sorted(errors)]
        counts = {"added": added, "known": len(rows) - len(errors) - added, "new_nodes": nodes}
        if errors and len(errors) == len(rows):
            # A client that looks only at the status must not take these for stored.
            return JSONResponse(counts | {"errors": listed, "error": listed[0]["error"]}, 422)
        return JSONResponse(counts | {"errors": listed})

    @app.get("/v1/nodes", response_model=schemas.Nodes)
    async def find_nodes(q: Text) -> Response:
        """A few nodes whose id or name holds the text `q`, the best matches first."""
        return JSONResponse({"nodes": await service.nodes(q.strip())})


def _add_status(app: FastAPI, service: Service, registry: Any) -> None:
    @app.get("/health", response_model=schemas.Health)
    async def health(request: Request) -> Response:
        """It answers 200 whenever the server can answer requests, also if it is degraded."""
        now, problems = service.snapshot, service.problems()
        status = {"status": "degraded" if problems else "ok"}
        details = {
            "problems": problems,
            "model": now.fitted.name,
            "model_fingerprint": now.fingerprint,
            "horizon": now.horizon,
            "nodes": now.graph.num_nodes,
            "links": len(links_of(now.graph)),
            "stored_edges": service.store.count,
            "loaded_at": now.loaded_at.isoformat(timespec="seconds"),
            "version": __version__,
        }
        return JSONResponse(status | details if request.state.is_trusted else status)

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _add_page(app: FastAPI, service: Service) -> None:
    page = render_page("live.html", has_names=True, version=__version__)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY"})

    @app.get("/page/links", include_in_schema=False)
    async def links_with_evidence(node: Text, k: Count = 10, side: Side = None) -> Response:
        return JSONResponse(await service.drawn_links(node.strip(), k, side))


def _add_errors(app: FastAPI) -> None:
    """Every refusal is JSON with an `error`."""

    async def answer(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return refused(error.status_code, error.detail, error.headers)
        if isinstance(error, RequestValidationError):
            return refused(422, fault_text(error.errors()))
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), None)
        return refused(
            status or 500, str(error) if status else "The server failed. Its log says how."
        )

    for kind in (HTTPException, RequestValidationError, Exception, *_STATUSES):
        app.add_exception_handler(kind, answer)
