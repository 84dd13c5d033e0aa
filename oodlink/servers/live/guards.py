"""Who may ask, and how much: the token, the defence against other web pages, and size limits."""

import secrets
from typing import Any, TypeVar
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from oodlink.io.readers.size_limits import parse_json
from oodlink.servers.live.schemas import MOST_ROWS

Row = TypeVar("Row", bound=BaseModel)

TOKEN_VARIABLE, MOST_BYTES = "OODLINK_TOKEN", 2 * 2**20
# These hold nothing of the graph. The page asks its visitor for the token.
_OPEN_PATHS = "/", "/health", "/docs", "/openapi.json"
_OPEN_FOLDER = "/static-offline-docs/"


class Guard:
    """ASGI middleware. It notes in the request's state whether it `is_trusted`.

    Args:
        hosts: Without a token, the names under which the server may be addressed. Another page can
            point a name of its own at loopback, and would then count as the same origin.
    """

    def __init__(self, app: ASGIApp, token: str | None, hosts: set[str]) -> None:
        self._app, self._token, self._hosts = app, token, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        if self._token is None and _name_in(host) not in self._hosts:
            fix = f"Use localhost, or start the server with {TOKEN_VARIABLE} set."
            return refused(403, f"The server does not answer under this host name. {fix}")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_trusted = scope.setdefault("state", {})["is_trusted"] = self._token is None or (
            scheme.lower() == "bearer"
            and secrets.compare_digest(given.encode("latin-1"), self._token.encode())
        )
        if not (is_trusted or path in _OPEN_PATHS or path.startswith(_OPEN_FOLDER)):
            message = "Send the server's token in the header `Authorization: Bearer TOKEN`."
            return refused(401, message, {"WWW-Authenticate": "Bearer"})
        # No other page has the token, and behind a proxy the host may differ from the origin.
        is_foreign = (
            self._token is None and origin is not None and origin.partition("://")[2] != host
        )
        if is_foreign and scope["method"] not in ("GET", "HEAD"):
            return refused(403, "Requests from other web pages are refused.")
        return None


def refused(status: int, message: str, headers: Any = None) -> JSONResponse:
    return JSONResponse({"error": message}, status, headers)


async def rows_in(request: Request, key: str, kind: type[Row]) -> list[Row | str]:
    """The rows that the body lists under `key`. In place of one that is not valid is the cause."""
    # A form on another page can send text, but a browser asks first before it sends this type.
    if (
        request.headers.get("content-type", "").partition(";")[0].strip().lower()
        != "application/json"
    ):
        raise HTTPException(415, "Send JSON, with the header `Content-Type: application/json`.")
    too_large = HTTPException(413, f"A request may have {MOST_BYTES >> 20} MiB. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_BYTES:
            raise too_large
    try:
        content = parse_json(body.decode("utf-8-sig"), "it")
    except ValueError as error:
        raise HTTPException(400, f"The body cannot be read as JSON: {error}") from None
    if not (isinstance(content, dict) and isinstance(rows := content.get(key), list)):
        example = f'{{"{key}": [{{"source": "a", "target": "b"}}]}}'
        raise HTTPException(422, f"The body must look like {example}.")
    if len(rows) > MOST_ROWS:
        raise HTTPException(413, f"A request may have {MOST_ROWS:,} {key}. Send it in parts.")
    return [_validated(row, kind) for row in rows]


def fault_text(errors: Any) -> str:
    """The first of pydantic's errors, without the value, which may be large or no valid text."""
    place, message = errors[0]["loc"], errors[0]["msg"]
    name = str(place[1] if place[:1] == ("query",) else place[0])[:60] if place else ""
    return (
        f"`{name.encode(errors='replace').decode()}`: {message}."
        if name
        else "Each row must be an object with `source` and `target`."
    )


def _validated(row: Any, kind: type[Row]) -> Row | str:
    try:
        return kind.model_validate(row)
    except ValidationError as error:
        return fault_text(error.errors())


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
