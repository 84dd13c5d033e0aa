"""Tells a login that Prefect's server refused from an outage."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from oodlink.ops.databases import without_password
from oodlink.utils.errors import InputError


class RefusedLoginError(InputError):
    """Prefect's server answered with HTTP 401 or 403."""


@contextmanager
def explaining_refused_logins(api: str) -> Iterator[None]:
    """Turns a 401 or 403 from the Prefect server at `api` into a `RefusedLoginError`."""
    try:
        yield
    except Exception as error:
        if (status := _refusal_in(error, httpx.URL(api))) is None:
            raise
        raise RefusedLoginError(
            f"The Prefect server at {without_password(api)} refused the login (HTTP {status}). "
            "Set PREFECT_API_AUTH_STRING to USER:PASSWORD, or PREFECT_API_KEY for Prefect Cloud. "
            "If they are right, ask the server's owner for permission."
        ) from None


def _refusal_in(error: BaseException | None, api: httpx.URL) -> int | None:
    """Prefect wraps some refusals in other errors. A flow may also be refused by other servers."""
    while error is not None:
        if isinstance(error, httpx.HTTPStatusError):
            url, status = error.request.url, error.response.status_code
            is_ours = url.netloc == api.netloc and url.path.startswith(api.path)
            return status if is_ours and status in (401, 403) else None
        error = error.__cause__
    return None
