"""The table `alerts` of a jobs file: where a job's failures, refusals and warnings are sent."""

import os
import re
from dataclasses import dataclass

import httpx

from oodlink.utils.errors import InputError, require_known

# A run emits this one itself. Prefect's server emits the others, named after the run's last state.
WARNED_EVENT = "oodlink.run.Warned"
EVENTS = {
    "failure": ["prefect.flow-run.Failed", "prefect.flow-run.Crashed", "prefect.flow-run.TimedOut"],
    "refusal": ["prefect.flow-run.Refused"],
    "warning": [WARNED_EVENT],
}
FROM_VARIABLE = "env:"
_DESTINATION = re.compile(rf"[a-z0-9-]+/[a-z0-9-]+|{FROM_VARIABLE}[A-Z_][A-Z0-9_]*")


@dataclass(frozen=True)
class Alerts:
    """`to` has blocks as `TYPE/NAME` and webhooks as `env:VARIABLE`. `on` has keys of `EVENTS`."""

    to: tuple[str, ...] = ()
    on: tuple[str, ...] = tuple(EVENTS)


NO_ALERTS = Alerts()


def alerts_of(table: object) -> Alerts:
    """No message quotes a value that could be a webhook's address, since that is its password."""
    if not isinstance(table, dict):
        raise InputError('alerts must be a table, such as alerts.to = "slack-webhook/ops".')
    for key in table:
        require_known("key of alerts", key, ["to", "on"])
    if "to" not in table:
        raise InputError("alerts.to is missing. It names where the alerts are sent.")
    to, on = _texts(table["to"]), _texts(table.get("on", list(EVENTS)))
    if not all(map(_DESTINATION.fullmatch, to)):
        raise InputError(
            'alerts.to must name a notification block, as in "slack-webhook/ops", or a variable '
            'that holds a webhook\'s URL, as in "env:OPS_WEBHOOK". A URL is a secret, so it does '
            "not belong in this file."
        )
    for kind in on:
        require_known("kind of alert", kind, EVENTS)
    return Alerts(to if on else (), on)


def webhook_url(destination: str) -> str:
    """The URL that a destination of the form `env:VARIABLE` stands for."""
    variable = destination.removeprefix(FROM_VARIABLE)
    if not (url := os.environ.get(variable, "").strip()):
        raise InputError(f"alerts.to names {variable}, which is not set. Set it to a webhook URL.")
    try:
        is_usable = httpx.URL(url).scheme in ("http", "https") and bool(httpx.URL(url).host)
    except httpx.InvalidURL:
        is_usable = False
    if not is_usable:
        raise InputError(f"{variable} must hold a webhook's URL, which starts with https://.")
    return url


def _texts(value: object) -> tuple[str, ...]:
    """Without repeats, which would each be sent a message."""
    return tuple(dict.fromkeys(map(str, value if isinstance(value, list) else [value])))
