"""Retrying a task after a transient error, such as a server that is briefly down."""

import errno
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from mlflow.exceptions import MlflowException
from prefect import Task
from requests import RequestException

from oodlink.ops.retraining.intake import StillWrittenError
from oodlink.ops.runners.step import step
from oodlink.ops.tracking.logins import is_refused_login

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

RETRY_DELAYS = [2.0, 10.0, 30.0]
# The errors that a network file system gives while it is unreachable.
_TRANSIENT_ERRNOS = {errno.EAGAIN, errno.EBUSY, errno.EIO, errno.ESTALE, errno.ETIMEDOUT}


def is_transient(error: BaseException | None) -> bool:
    """Whether another try may succeed. Causes count too, since errors are often reworded."""
    if error is None or is_refused_login(error):
        return False
    if isinstance(error, MlflowException):
        return error.get_http_status_code() in (429, 500, 502, 503, 504)
    return (
        isinstance(error, StillWrittenError | ConnectionError | TimeoutError | RequestException)
        or (isinstance(error, OSError) and error.errno in _TRANSIENT_ERRNOS)
        or is_transient(error.__cause__)
    )


def retried(function: Callable[Parameters, Result]) -> Task[Parameters, Result]:
    """A `step` that is retried after a transient error, and so must be safe to repeat."""
    return step(function).with_options(
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=_should_retry,
    )


def _should_retry(task: Any, run: Any, state: Any) -> bool:
    return is_transient(state.data if isinstance(state.data, BaseException) else None)
