"""Reading from MLflow's store, with its faults put in the user's terms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.entities import PagedList
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from oodlink.errors import InputError, OodlinkError
from tasks.databases import without_password
from tasks.mlflow_store import foreign_uri, opening, tracking_uri

Item = TypeVar("Item")

_NOT_FOUND = {"RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"}


@contextmanager
def reading_store(purpose: str) -> Iterator[MlflowClient]:
    """A client that creates no experiment. `purpose` completes "Cannot ..."."""
    uri = tracking_uri()
    try:
        with opening(uri):
            client = MlflowClient(uri, uri)
        yield client
    except (MlflowException, RequestException, SQLAlchemyError) as error:
        shown, cause = without_password(uri), without_password(str(error).splitlines()[0])
        if "Max retries exceeded" in cause or "timeout exception" in cause:
            cause = "it does not answer"
        fault = f"Cannot {purpose} from MLflow at {shown}: {cause.rstrip('.')}."
        if foreign_uri():
            raise InputError(f"{fault} Check the server, and MLFLOW_TRACKING_URI.") from error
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
