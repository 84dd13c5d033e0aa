"""The addresses of the two servers: checks the host, takes the ports, and tests for an answer."""

import errno
import ipaddress
import socket
import warnings
from typing import NamedTuple

import httpx

from oodlink.ops.discovery import Address
from oodlink.utils.errors import InputError, OodlinkWarning


class Service(NamedTuple):
    """A kind of server. `variable` names an existing one, and `api_path` follows its page's URL."""

    title: str
    variable: str
    api_path: str


SERVICES = {
    "prefect": Service("Prefect", "PREFECT_API_URL", "/api"),
    "mlflow": Service("MLflow", "MLFLOW_TRACKING_URI", ""),
}


def resolved_host(host: str, allow_remote: bool) -> str:
    """The IP address of `host`. One that other machines can reach is refused unless allowed."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"--host {host!r} is not a known name or address.") from None
    address = str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0])
    if ipaddress.ip_address(address).is_loopback:
        return address
    risk = "The servers have no login, so whoever reaches them can run code as you."
    if not allow_remote:
        raise InputError(
            f"--host {host} is open to other machines. {risk} Use an SSH tunnel, or add "
            "--allow-remote on a network that you trust."
        )
    warnings.warn(f"{host} is open to other machines. {risk}", OodlinkWarning, stacklevel=1)
    return address


def listen(host: str, port: int, service: str) -> socket.socket:
    """Takes the port. `up` keeps the socket, so requests wait while a server is restarted."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(f"--host {host} is not an address of this machine.") from None
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed for this user"
        variable = SERVICES[service].variable
        raise InputError(
            f"Port {port} {cause}. Choose another with --{service}-port, or set {variable} to use "
            "a server that is running already."
        ) from None


def address_of(listener: socket.socket, api_path: str) -> Address:
    host, port = listener.getsockname()[:2]
    for_clients = for_browsers = f"[{host}]" if ":" in host else host
    if ipaddress.ip_address(host).is_unspecified:
        for_clients, for_browsers = "[::1]" if ":" in host else "127.0.0.1", socket.gethostname()
    return Address(f"http://{for_clients}:{port}{api_path}", f"http://{for_browsers}:{port}", True)


def answers(health_page: str, seconds: float = 10) -> bool:
    """Whether the server answers. A refusal counts, since the server may want a login."""
    try:
        return not httpx.get(health_page, timeout=seconds).is_server_error
    except (httpx.HTTPError, httpx.InvalidURL):
        return False
