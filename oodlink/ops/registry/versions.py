"""A model's versions in MLflow's registry, and the alias `champion`.

The registry is the only record of which model is live. A version is created with its decision in
one request, and the alias moves in one, so the next run can finish whatever a kill leaves.
"""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from oodlink.models.base import LinkModel
from oodlink.models.saving import load_model
from oodlink.ops.registry.mlflow_models import fetch_model
from oodlink.ops.retraining.lineage import Lineage
from oodlink.ops.tracking.client import all_pages, connection, found_or_none, registered_model
from oodlink.ops.tracking.store import store_names
from oodlink.utils.errors import InputError, OodlinkError

ALIAS, LINEAGE_FOLDER = "champion", "lineage"
_RECORD_VERSION, _REMEMBERED_CHAMPIONS = 1, 200
_PAGE, _LONGEST_DESCRIPTION = 1000, 2000
_CHAMPIONS, _RECORD = "oodlink.champions", "oodlink.record"


def experiment_for(name: str) -> str:
    """Where the decisions on a registered model are tracked."""
    return f"retrain-{name}"


class Registry:
    """Making one leaves no trace in the store."""

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            with connection(f"look up {name}") as self._client:
                # A wrong address is explained here, once, and not by each method.
                self._model()
        except InputError as error:
            # To an unattended job, a server that is away is an outage and no mistake of the user's.
            cause = error.__cause__
            if isinstance(cause, MlflowException) and cause.get_http_status_code() >= 500:
                raise OodlinkError(
                    f"{store_names()} does not answer. The champion is as it was: run this again "
                    "when the server is back."
                ) from cause
            raise

    def require_registered(self) -> None:
        registered_model(self._client, self.name)

    def champion(self) -> str | None:
        model = self._model()
        return None if model is None or ALIAS not in model.aliases else str(model.aliases[ALIAS])

    def versions(self) -> list[ModelVersion]:
        """The newest first. A champion can outlast more candidates than one request returns."""
        query, order = f"name = '{self.name}'", ["version_number DESC"]
        return all_pages(self._client.search_model_versions, query, _PAGE, order)

    def version(self, number: str) -> ModelVersion:
        known = {str(version.version): version for version in self.versions()}
        if number not in known:
            newest = ", ".join(list(known)[:10]) or "none"
            raise InputError(f"{self.name} has no version {number}. Its newest are: {newest}.")
        return known[number]

    def record(self, version: ModelVersion) -> dict[str, Any]:
        """What `register` was told about the version. Empty if oodlink did not register it."""
        record = json.loads(version.tags.get(_RECORD, "{}"))
        if record.get("version", 0) > _RECORD_VERSION:
            raise InputError(f"A newer oodlink registered {self.name}. Upgrade oodlink.")
        return record

    def register(self, run_id: str, decision: str, reason: str, record: Mapping[str, Any]) -> str:
        """Make the run's artifact `model` a version, unless an earlier attempt did."""
        if self._model() is None:
            self._client.create_registered_model(self.name)
        version = next((v for v in self.versions() if v.run_id == run_id), None)
        if version is None:
            tags = {
                "decision": decision,
                _RECORD: json.dumps({"version": _RECORD_VERSION, **record}),
            }
            source = f"runs:/{run_id}/model"
            version = self._client.create_model_version(
                self.name, source, run_id, tags, description=reason
            )
        return str(version.version)

    def mark(self, version: str, decision: str) -> None:
        self._client.set_model_version_tag(self.name, version, "decision", decision)

    def fetch(self, version: str) -> Path:
        return fetch_model(f"models:/{self.name}/{version}")

    def load(self, version: str) -> LinkModel:
        return load_model(self.fetch(version))

    def lineage(self, version: str) -> Lineage | None:
        """None for a model that `retrain` did not train."""
        found = self._client.get_model_version(self.name, version)
        if not (found.run_id and self.record(found).get("has_lineage")):
            return None
        with TemporaryDirectory() as folder:
            path = self._client.download_artifacts(found.run_id, f"model/{LINEAGE_FOLDER}", folder)
            return Lineage.load(Path(path))

    def describe(self, version: str, text: str) -> None:
        """Add to the version's description, in which MLflow's lists show the newest first."""
        earlier = self._client.get_model_version(self.name, version).description or ""
        dated = f"{time.strftime('%Y-%m-%d')}: {text}"
        description = f"{dated}\n\n{earlier}".strip()[:_LONGEST_DESCRIPTION]
        self._client.update_model_version(self.name, version, description)

    def promote(self, version: str, decision: str = "promoted") -> None:
        if (champions := self._champions())[-1:] != [version]:
            self._remember([*champions, version])
            self._client.set_registered_model_alias(self.name, ALIAS, version)
        self.mark(version, decision)

    def last_two_champions(self) -> tuple[str, str]:
        """The champion, and the one before it that has not been deleted."""
        champions = self._champions()
        existing = {str(version.version) for version in self.versions()}
        earlier = [version for version in champions if version in existing - {champions[-1]}]
        if not earlier:
            raise InputError(
                f"{self.name} has no earlier champion to go back to. `oodlink promote --force` "
                "makes any version the champion."
            )
        return champions[-1], earlier[-1]

    def roll_back(self, current: str, earlier: str) -> None:
        self._client.set_registered_model_alias(self.name, ALIAS, earlier)
        # It is done. An error from here on would have it repeated, and so go back twice.
        with suppress(MlflowException):
            self._remember(self._champions())
            self.mark(current, "rolled back")
            self.describe(current, f"Rolled back, in favour of version {earlier}.")
            self.describe(earlier, f"Restored as the champion, in place of version {current}.")

    def _champions(self) -> list[str]:
        """Oldest first. The alias outranks the list, which a kill or MLflow's UI leaves behind."""
        model, champion = self._model(), self.champion()
        if model is None or champion is None:
            return []
        listed = model.tags.get(_CHAMPIONS, "").split()
        with suppress(ValueError):
            return listed[: len(listed) - listed[::-1].index(champion)]
        return [*listed, champion]

    def _remember(self, champions: list[str]) -> None:
        listed = " ".join(champions[-_REMEMBERED_CHAMPIONS:])
        self._client.set_registered_model_tag(self.name, _CHAMPIONS, listed)

    def _model(self) -> RegisteredModel | None:
        return found_or_none(self._client.get_registered_model, self.name)
