"""Resolving a `models:/...` or `runs:/...` URI to the place where MLflow keeps its files."""

import re

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion

from oodlink.ops.tracking.client import found_or_none, registered_model
from oodlink.ops.tracking.store import has_separate_registry, store_names
from oodlink.utils.errors import InputError

_RUN = re.compile(r"runs:/(?P<run>[^/]+)(?P<path>/.*)?")
_REGISTERED = re.compile(r"models:/(?P<name>[^/]+)(@(?P<alias>[^/@]+)|/(?P<version>[^/]+))/?")


def artifact_location(client: MlflowClient, uri: str) -> str:
    if registered := _REGISTERED.fullmatch(uri):
        version = _version(client, **registered.groupdict())
        uri = client.get_model_version_download_uri(version.name, version.version)
        if not _RUN.fullmatch(uri):
            return uri.rstrip("/")
    if match := _RUN.fullmatch(uri):
        run = found_or_none(client.get_run, match["run"])
        if run is None and registered and has_separate_registry():
            raise InputError(
                f"{registered[0]} is registered, but its files belong to the run {match['run']}, "
                f"which is not in {store_names()}. Set MLFLOW_TRACKING_URI to the store that it "
                "was trained with."
            )
        if run is None:
            raise InputError(
                f"MLflow has no run with the id {match['run']!r}. "
                "`oodlink compare EXPERIMENT --list` shows the ids."
            )
        return f"{run.info.artifact_uri}{match['path'] or ''}".rstrip("/")
    raise InputError(
        f"{uri} does not name a model. Write models:/NAME@champion, models:/NAME/3, "
        "models:/NAME/latest or runs:/ID/model."
    )


def _version(
    client: MlflowClient, name: str, alias: str | None, version: str | None
) -> ModelVersion:
    model = registered_model(client, name)
    if not model.latest_versions:
        raise InputError(f"{name} has no versions yet. `oodlink retrain` makes one.")
    newest = max(int(latest.version) for latest in model.latest_versions)
    if alias is not None and alias not in model.aliases:
        others = f"Its aliases are: {', '.join(model.aliases)}." if model.aliases else ""
        raise InputError(
            f"{name} has no alias {alias!r}. {others or '`oodlink promote` sets the champion.'} "
            f"Its newest version is models:/{name}/{newest}."
        )
    if alias is not None:
        version = model.aliases[alias]
    elif version == "latest":
        version = str(newest)
    if (found := found_or_none(client.get_model_version, name, str(version))) is None:
        is_alias = version in model.aliases
        hint = f" For the alias, write models:/{name}@{version}." if is_alias else ""
        raise InputError(f"{name} has no version {version!r}. Its newest is {newest}.{hint}")
    return found
