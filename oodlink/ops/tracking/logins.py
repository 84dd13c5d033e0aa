"""Telling a login that MLflow refused from an outage, which is worth another try."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException, RestException
from requests import HTTPError

from oodlink.ops.tracking.store import store_names
from oodlink.utils.errors import InputError

_REFUSED = (401, 403)
# MLflow drops the status of a proxy's answer in JSON, so only its words are left.
_PROXY_WORDS = re.compile(
    r"\b40[13]\b|authori[sz]|authenticat|forbidden|denied|permission|credential|token|log.?in",
    re.IGNORECASE,
)
# A download of several files reports their errors as one text.
_IN_DOWNLOAD = re.compile(r"\b40[13] Client Error")


def is_refused_login(error: BaseException | None) -> bool:
    """Whether MLflow's client raised `error` for an answer with HTTP 401 or 403."""
    if isinstance(error, HTTPError):
        return error.response is not None and error.response.status_code in _REFUSED
    if not isinstance(error, MlflowException):
        return False
    if error.get_http_status_code() in _REFUSED or _IN_DOWNLOAD.search(error.message):
        return True
    is_from_proxy = isinstance(error, RestException) and error.error_code == "INTERNAL_ERROR"
    return is_from_proxy and bool(_PROXY_WORDS.search(error.message))


@contextmanager
def explaining_refused_logins(purpose: str) -> Iterator[None]:
    """Turn a refused login into an `InputError` that says "Cannot `purpose`"."""
    try:
        yield
    except (MlflowException, HTTPError) as error:
        if not is_refused_login(error):
            raise
        # The answer may quote the token, so it is neither repeated nor kept as the cause.
        raise InputError(f"Cannot {purpose} in {store_names()}: {_refusal(error)}") from None


def _refusal(error: Exception) -> str:
    if "Invalid Host header" in str(error):
        return "it refused the host name in that address. Add it to the server's --allowed-hosts."
    return (
        "it refused the login. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or "
        "MLFLOW_TRACKING_TOKEN. If they are right, ask the server's owner for permission."
    )
