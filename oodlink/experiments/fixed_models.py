"""The settings shared by `temporal`, `directed`, `typed`, `attributes` and `recommend`."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import model_validator

from oodlink.experiments.settings import Experiment
from oodlink.utils.errors import InputError, require_known


class FixedModels(Experiment):
    """An experiment that chooses among models of its own, which have no options."""

    choices: ClassVar[tuple[str, ...]]

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        for name in self.models:
            require_known(f"model of {self.experiment}", name, self.choices)
        if self.model or len(set(self.models)) < len(self.models):
            raise InputError(f"The models of {self.experiment} have no options. List each once.")
        return self

    @property
    def own_models(self) -> list[str]:
        return []

    def any_graphon(self) -> None:
        return None

    def jobs(self) -> Sequence[tuple[Any, ...]]:
        """What each run measures. A job starts with a graph's name, and ends with a model's."""
        raise NotImplementedError


class OnGraphs(FixedModels):
    """One with a table `graphs`, each of which has an `identity` that covers its files."""

    graphs: dict[str, Any]

    def identity(self) -> dict[str, Any]:
        graphs = {name: _fingerprint(graph.identity()) for name, graph in self.graphs.items()}
        return super().identity() | {"graphs": graphs}


def _fingerprint(identity: list[Any]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
