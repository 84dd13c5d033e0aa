"""Connecting to MLflow, and turning its errors into messages with a cause and a fix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from mlflow import MlflowClient
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from oodlink.ops.databases import without_password
from oodlink.ops.tracking.store import foreign_uri, opening, own_artifacts, tracking_uri
from oodlink.utils.errors import InputError, OodlinkError, require_known

Item = TypeVar("Item")

_NOT_FOUND = {"RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"}


@contextmanager
def connection(purpose: str) -> Iterator[MlflowClient]:
    """Yield a client, which stays usable afterwards. Errors in the block say "Cannot `purpose`"."""
    uri, is_own = tracking_uri(), foreign_uri() is None
    try:
        with opening(uri):
            client = MlflowClient(tracking_uri=uri, registry_uri=uri)
        yield client
    # The module that may be missing is the driver of a database, or of a place for files.
    except (MlflowException, RequestException, SQLAlchemyError, ModuleNotFoundError) as error:
        cause = without_password(str(error).partition("\n")[0]).rstrip(".")
        if "Max retries exceeded" in cause or "timeout exception" in cause:
            cause = "it does not answer"
        fault = f"Cannot {purpose} in MLflow at {without_password(uri)}: {cause}."
        if is_own:
            raise OodlinkError(fault) from error
        raise InputError(
            f"{fault} Check the server, correct MLFLOW_TRACKING_URI, or unset it to use the runs "
            "under OODLINK_HOME."
        ) from error


def open_experiment(name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment with this name, which is made if there is none."""
    with connection("track runs") as client, opening(client.tracking_uri):
        found = client.get_experiment_by_name(name)
        if found is None:
            artifacts = None if foreign_uri() else (own_artifacts() / name).as_uri()
            return client, client.create_experiment(name, artifacts)
        if found.lifecycle_stage == "deleted":
            # Its name stays taken, so nothing else would let the experiment run again.
            client.restore_experiment(found.experiment_id)
        return client, found.experiment_id


def registered_model(client: MlflowClient, name: str) -> RegisteredModel:
    """The registered model with this name. An unknown name is refused, with a suggestion."""
    if (model := found_or_none(client.get_registered_model, name)) is not None:
        return model
    known = {model.name: model for model in all_pages(client.search_registered_models)}
    require_known("registered model", name, known)
    return known[name]


def found_or_none(get: Callable[..., Item], *arguments: str) -> Item | None:
    """What a getter of the client gives, or None if the store has no such thing."""
    try:
        return get(*arguments)
    except MlflowException as error:
        # An outage must not be mistaken for a missing item.
        if error.error_code in _NOT_FOUND:
            return None
        raise


def all_pages(search: Callable[..., Any], *arguments: object) -> list[Any]:
    """All results of one of the client's `search_...` methods, which return a page at a time."""
    items = list(page := search(*arguments))
    while page.token:
        items += (page := search(*arguments, page_token=page.token))
    return items
