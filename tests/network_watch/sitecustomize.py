"""With this folder on PYTHONPATH, every Python process logs the hosts that it turns to.

Anything beyond loopback is stopped before it leaves the machine.
"""

import ipaddress
import os
import sys

PLACE_OF_ADDRESS = {
    "socket.bind": 1,
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
    "socket.gethostbyaddr": 0,
}


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def watch(event, arguments):
    if event not in PLACE_OF_ADDRESS:
        return
    address = arguments[PLACE_OF_ADDRESS[event]]
    if address is None or (PLACE_OF_ADDRESS[event] == 1 and not isinstance(address, tuple)):
        return  # A Unix socket, or one that is connected already.
    host = os.fsdecode(address[0] if isinstance(address, tuple) else address)
    with open(os.environ["NETWORK_LOG"], "a") as log:  # noqa: PTH123
        print("loopback" if is_loopback(host) else "beyond", os.getpid(), event, host, file=log)
    if not is_loopback(host):
        raise PermissionError(f"{host} is beyond loopback")


# Libraries keep their telemetry quiet by themselves when they see one of these.
for name in ("CI", "GITHUB_ACTIONS", "PYTEST_CURRENT_TEST"):
    os.environ.pop(name, None)
sys.addaudithook(watch)
