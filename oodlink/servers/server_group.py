"""The servers that `up` uses: those that the environment names, and its own for the rest."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlsplit

from oodlink.ops.databases import without_password
from oodlink.ops.discovery import Address
from oodlink.servers.addresses import SERVICES, address_of, answers, listen
from oodlink.servers.server_process import start_server
from oodlink.servers.supervision import Supervised, child_environment
from oodlink.utils.errors import InputError


class Servers:
    """Takes the ports when it is created. `cleanup` closes them and stops the servers."""

    def __init__(self, host: str, ports: dict[str, int], cleanup: ExitStack) -> None:
        self.addresses: dict[str, Address] = {}
        self._listeners: dict[str, socket.socket] = {}
        self._supervised: list[Supervised] = []
        self._cleanup = cleanup
        for service, (_, variable, api_path) in SERVICES.items():
            if given := os.environ.get(variable, "").rstrip("/"):
                page = without_password(given).removesuffix(api_path)
                self.addresses[service] = Address(given, page, is_own=False)
            else:
                listener = cleanup.enter_context(listen(host, ports[service], service))
                self._listeners[service] = listener
                self.addresses[service] = address_of(listener, api_path)

    def start(self, say: Callable[[str], None]) -> None:
        if unreachable := self.unreachable():
            raise InputError(
                f"No server answers at {self.addresses[unreachable[0]].page}. Correct "
                f"{SERVICES[unreachable[0]].variable}, or unset it to have `up` start its own."
            )
        for service, listener in self._listeners.items():
            address = self.addresses[service]
            settings = _mlflow_origins(address) if service == "mlflow" else {}
            start = partial(
                start_server, service, listener, environment=settings | child_environment()
            )
            title, health_page = f"The {SERVICES[service].title} server", f"{address.api}/health"
            # Closing the port makes waiting requests fail at once, and not when their time is up.
            server = Supervised(service, title, start, health_page, say, on_failure=listener.close)
            self._supervised.append(server)
            self._cleanup.callback(server.stop)
        # Both are asked to stop before either is waited for.
        for server in self._supervised:
            self._cleanup.callback(server.ask_to_stop)

    def wait_until_ready(self) -> None:
        for server in self._supervised:
            server.wait_until_ready()

    def require_alive(self) -> None:
        for server in self._supervised:
            server.require_alive()

    def unreachable(self) -> list[str]:
        """The existing servers, named by the environment, that do not answer."""
        return [
            service
            for service, address in self.addresses.items()
            # MLflow may be given a database in place of a server.
            if not address.is_own and (service == "prefect" or address.api.startswith("http"))
            if not answers(f"{address.api}/health")
        ]


def _mlflow_origins(address: Address) -> dict[str, str]:
    """The host names that MLflow may answer to. It refuses others, to prevent DNS rebinding."""
    places = [urlsplit(address.api).netloc, urlsplit(address.page).netloc, "localhost:*"]
    return {
        # Its patterns are globs, in which the bracket of an IPv6 address needs escaping.
        "MLFLOW_SERVER_ALLOWED_HOSTS": ",".join([*places, "127.0.0.1:*"]).replace("[", "[[]"),
        "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": f"{address.page},{address.api}",
    }
