"""Starting and stopping the server."""

import errno
import hashlib
import ipaddress
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn

from oodlink.servers.live.app import make_app
from oodlink.servers.live.edge_store import EdgeStore
from oodlink.servers.live.guards import TOKEN_VARIABLE
from oodlink.servers.live.loading import Loader
from oodlink.servers.live.service import Service
from oodlink.servers.live.sources import GraphSource, ModelSource
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded, home_folder
from oodlink.utils.urls import is_url

_SECONDS_TO_FINISH = 10


def usual_state(source: str) -> Path:
    """Each graph has its own, so that a restart finds the edges that were sent."""
    place = source if is_url(source) else str(expanded(source).absolute())
    return home_folder() / "serve" / hashlib.sha256(place.encode()).hexdigest()[:12]


def run_server(
    graphs: GraphSource,
    models: ModelSource,
    address: tuple[str, int],
    state: Path,
    missing: float,
    search: str,
    say: Callable[[str], None],
) -> None:
    """Until it is interrupted. The port is taken first, since loading may take minutes."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    with _bound_socket(*address, token) as listener, closing(EdgeStore(state)) as store:
        service = Service(Loader(graphs, models, store), store, missing, search, say)
        host, port = listener.getsockname()[:2]
        app = make_app(service, token, {"localhost", host, address[0].strip("[]").lower()})
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", timeout_graceful_shutdown=_SECONDS_TO_FINISH
        )
        # Another server that was loading at the same time may have begun to listen first.
        with _explaining_refusal(host, port):
            listener.listen(config.backlog)
        say(f"Sent edges are kept in {state}, which holds {store.count:,}.")
        print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        service.start()
        try:
            uvicorn.Server(config).run([listener])
        finally:
            service.stop()


def _bound_socket(host: str, port: int, token: str | None) -> socket.socket:
    """It does not listen yet, so that a check of health is refused and does not hang."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host {host!r} is not a known name or address.") from None
    family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    if token is None and not ipaddress.ip_address(address[0]).is_loopback:
        raise InputError(
            f"--host {host} is open to other machines, so requests must carry a token. Set "
            f"{TOKEN_VARIABLE} to a long random text, such as `openssl rand -hex 24` prints."
        )
    listener = socket.socket(family, kind, protocol)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with ExitStack() as unless_bound, _explaining_refusal(host, port):
        unless_bound.enter_context(listener).bind(address)
        unless_bound.pop_all()
    return listener


@contextmanager
def _explaining_refusal(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise InputError(
            f"Cannot serve on {host}:{port}: {error.strerror}. Choose another {fix}."
        ) from None
