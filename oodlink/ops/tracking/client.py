"""Connecting to MLflow, and turning its errors into messages with a cause and a fix."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from mlflow import MlflowClient
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from oodlink.ops.databases import without_password
from oodlink.ops.tracking.logins import explaining_refused_logins
from oodlink.ops.tracking.store import (
    experiment_prefix,
    foreign_uri,
    has_separate_registry,
    last_opened,
    opening,
    own_artifacts,
    registry_uri,
    store_names,
    tracking_uri,
)
from oodlink.utils.errors import InputError, OodlinkError, require_known

Item = TypeVar("Item")

_NOT_FOUND = {"RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"}


@contextmanager
def connection(purpose: str) -> Iterator[MlflowClient]:
    """Yield a client, which stays usable afterwards. Errors in the block say "Cannot `purpose`"."""
    uri = tracking_uri()
    variables = ["MLFLOW_TRACKING_URI"] if foreign_uri() else []
    variables += ["MLFLOW_REGISTRY_URI"] if has_separate_registry() else []
    try:
        with explaining_refused_logins(purpose):
            with opening(uri):
                client = MlflowClient(tracking_uri=uri, registry_uri=registry_uri())
            yield client
    # The module that may be missing is the driver of a database, or of a place for files.
    except (MlflowException, RequestException, SQLAlchemyError, ModuleNotFoundError) as error:
        cause = without_password(str(error).partition("\n")[0]).rstrip(".")
        if "Max retries exceeded" in cause or "timeout exception" in cause:
            cause = "it does not answer"
        fault = f"Cannot {purpose} in {store_names()}: {cause}."
        if not variables:
            raise OodlinkError(fault) from error
        raise InputError(
            f"{fault} Check the server, correct {' or '.join(variables)}, or unset it to use the "
            "runs under OODLINK_HOME."
        ) from error


def open_experiment(name: str) -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment with this name, which is made if there is none.

    In MLflow, its name starts with `OODLINK_EXPERIMENT_PREFIX`.
    """
    # A prefix such as /Users/ada/ must not lead out of the folder of artifacts.
    folder = re.sub(r"[^\w-]", "-", experiment_prefix()) + name
    name = experiment_prefix() + name
    with connection("track runs") as client, opening(client.tracking_uri):
        found = client.get_experiment_by_name(name)
        if found is None:
            artifacts = None if foreign_uri() else (own_artifacts() / folder).as_uri()
            found = client.get_experiment(client.create_experiment(name, artifacts))
        if found.lifecycle_stage == "deleted":
            raise InputError(_deleted_message(name, found.experiment_id))
        last_opened[client.tracking_uri] = found.experiment_id
        return client, found.experiment_id


def _deleted_message(name: str, experiment_id: str) -> str:
    """Restoring it unasked would also bring back all the runs that someone chose to delete."""
    store = shlex.quote(without_password(tracking_uri()))
    return (
        f"The MLflow experiment {name!r} was deleted, and its name stays taken. To start a new "
        "one, set OODLINK_EXPERIMENT_PREFIX to a new prefix. To bring it back with its runs:\n"
        f"MLFLOW_TRACKING_URI={store} mlflow experiments restore --experiment-id {experiment_id}"
    )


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
