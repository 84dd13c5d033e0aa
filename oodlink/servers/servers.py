"""Which servers `up` uses: those that the environment names, and its own for the rest."""

import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from urllib.parse import urlsplit

from oodlink.ops.databases import without_password
from oodlink.ops.discovery import Address
from oodlink.servers.listening import address_of, listen
from oodlink.servers.services import SERVICES
from oodlink.servers.supervision import Supervised, answers
from oodlink.utils.errors import InputError


class Servers:
    """Takes the ports at once. All that it opens or starts ends with `cleanup`."""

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
        if silent := self.silent():
            raise InputError(
                f"No server answers at {self.addresses[silent[0]].page}. Correct "
                f"{SERVICES[silent[0]].variable}, or unset it to have `up` start its own."
            )
        for service, listener in self._listeners.items():
            address = self.addresses[service]
            settings = _mlflow_origins(address) if service == "mlflow" else {}
            server = Supervised(service, listener, f"{address.api}/health", settings, say)
            self._supervised.append(server)
            self._cleanup.callback(server.stop)
        # Told together, they stop side by side.
        for server in self._supervised:
            self._cleanup.callback(server.ask_to_stop)

    def wait_until_ready(self) -> None:
        for server in self._supervised:
            server.wait_until_ready()

    def require_alive(self) -> None:
        for server in self._supervised:
            server.require_alive()

    def silent(self) -> list[str]:
        """Of the servers that are not our own, those that do not answer."""
        return [
            service
            for service, address in self.addresses.items()
            # MLflow may be given a database in place of a server.
            if not address.is_own and (service == "prefect" or address.api.startswith("http"))
            if not answers(f"{address.api}/health")
        ]


def _mlflow_origins(address: Address) -> dict[str, str]:
    """MLflow answers only to names that it was told of, against DNS rebinding."""
    places = [urlsplit(address.api).netloc, urlsplit(address.page).netloc, "localhost:*"]
    return {
        # Its patterns are globs, in which the bracket of an IPv6 address needs escaping.
        "MLFLOW_SERVER_ALLOWED_HOSTS": ",".join([*places, "127.0.0.1:*"]).replace("[", "[[]"),
        "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": f"{address.page},{address.api}",
    }
