"""Reading from MLflow's store, with its faults put in the user's terms."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.entities import PagedList

from oodlink.errors import InputError, OodlinkError
from oodlink.files import home_folder
from tasks.databases import first_start
from tasks.mlflow_store import tracking_uri

Item = TypeVar("Item")

_NOT_FOUND = {"RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"}


@contextmanager
def reading_store(purpose: str) -> Iterator[MlflowClient]:
    """A client that creates no experiment. `purpose` completes "Cannot ..."."""
    # MLflow's default is to retry a dead server for minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
    uri = tracking_uri()
    try:
        with first_start(home_folder() / "mlflow" / "mlflow.db"):
            client = MlflowClient(uri, uri)
        yield client
    except MlflowException as error:
        shown = re.sub(r"//[^/]*@", "//", uri)
        cause = error.message.splitlines()[0].replace(uri, shown)
        if "Max retries exceeded" in cause or "timeout exception" in cause:
            cause = "it does not answer"
        fault = f"Cannot {purpose} from MLflow at {shown}: {cause.rstrip('.')}."
        if os.environ.get("MLFLOW_TRACKING_URI"):
            raise InputError(f"{fault} Start it, or correct MLFLOW_TRACKING_URI.") from error
        raise OodlinkError(fault) from error


def found_or_none(get: Callable[..., Item], *arguments: str) -> Item | None:
    """What a getter of the client gives, or None if the store has no such thing."""
    try:
        return get(*arguments)
    except MlflowException as error:
        if error.error_code in _NOT_FOUND:
            return None
        raise


def all_pages(search: Callable[..., PagedList[Item]], *arguments: object) -> list[Item]:
    items = list(page := search(*arguments))
    while page.token:
        items += (page := search(*arguments, page_token=page.token))
    return items
