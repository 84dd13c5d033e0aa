"""Which faults are worth another try."""

import errno
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from mlflow.exceptions import MlflowException
from prefect import Task
from requests import RequestException

from oodlink.ops.retraining.intake import StillWrittenError
from oodlink.ops.runners.step import step

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

RETRY_DELAYS = [2.0, 10.0, 30.0]
# What a network file system gives while it is away.
_PASSING_ERRNOS = {errno.EAGAIN, errno.EBUSY, errno.EIO, errno.ESTALE, errno.ETIMEDOUT}


def is_passing(error: BaseException | None) -> bool:
    """Looks through the causes too, since a fault is often reworded for the user."""
    if error is None:
        return False
    if isinstance(error, MlflowException):
        return error.get_http_status_code() in (429, 500, 502, 503, 504)
    return (
        isinstance(error, StillWrittenError | ConnectionError | TimeoutError | RequestException)
        or (isinstance(error, OSError) and error.errno in _PASSING_ERRNOS)
        or is_passing(error.__cause__)
    )


def retried(function: Callable[Parameters, Result]) -> Task[Parameters, Result]:
    """A `step` that is tried again after a passing fault, and so must be safe to repeat."""
    return step(function).with_options(
        retries=len(RETRY_DELAYS), retry_delay_seconds=RETRY_DELAYS, retry_condition_fn=_may_pass
    )


def _may_pass(task: Any, run: Any, state: Any) -> bool:
    return is_passing(state.data if isinstance(state.data, BaseException) else None)
