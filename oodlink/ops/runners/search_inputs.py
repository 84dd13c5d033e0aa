"""What a prediction starts from, as cache entries that any worker can load."""

import hashlib
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from oodlink.experiments.model_configs import ModelConfig
from oodlink.graph import Graph
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.query_lists import Queries
from oodlink.io.storage.graph_folders import mapped_graph, save_mappable
from oodlink.learning.training import TrainingSettings
from oodlink.models.base import LinkModel
from oodlink.models.registry import MODELS, model_name
from oodlink.models.runtime import Runtime
from oodlink.models.saving import load_model, save_model
from oodlink.ops.cache import Entry, cached
from oodlink.prediction.directed_scope import DirectedScope
from oodlink.prediction.scope import Scope


class StoredModel(NamedTuple):
    """Weights in an entry's folder `model`, and how to build the model that takes them."""

    recipe: ModelConfig
    weights: Entry
    runtime: Runtime

    def load(self) -> LinkModel:
        built = self.recipe.build(None)
        return load_model(self.weights.folder / "model", into=built).use(self.runtime)

    def identity(self) -> list[Any]:
        """All that can change the last bits of a score in this process."""
        return [self.weights.key, self.runtime, torch.get_num_threads()]


class StoredScope(NamedTuple):
    graph: Entry
    request: Entry

    def load(self) -> Scope:
        with np.load(self.request.folder / "lists.npz") as lists:
            arrays, graph = dict(lists), mapped_graph(list(self.graph.folder.glob("*.npy")))
        if "query_numbers" in arrays:
            arrays["queries"] = Queries(*(arrays.pop(f"query_{name}") for name in Queries._fields))
        kind = Scope if graph.arcs is None else DirectedScope
        return kind(graph, **self.request.read("request"), **arrays)


def store_model(model: LinkModel) -> StoredModel:
    reference = _reference_to(type(model))
    recipe = ModelConfig(reference=reference, options=model.options, training=TrainingSettings())
    weights = {name: _hash(value.cpu().numpy()) for name, value in model.state_dict().items()}
    inputs = [recipe.identity(), weights, model._attribute_use]
    entry = cached("weights", inputs, lambda folder: save_model(model, folder / "model"))
    return StoredModel(recipe, entry, model.runtime)


def store_scope(scope: Scope, graph: Entry | None = None) -> StoredScope:
    """`graph` is its graph's entry, if that is at hand. Finding it takes a hash of all edges."""
    graph = graph or _store_graph(scope.graph)
    request: dict[str, Any] = {"k": scope.k, "per_node": scope.per_node, "search": scope.search}
    request |= {"target_kind": scope.target_kind, "of_new_nodes": scope.of_new_nodes}
    lists: dict[str, Any] = {"nodes": scope.nodes, "excluded": scope.excluded}
    lists["left_out"] = scope.left_out
    if scope.queries is not None:
        lists |= {f"query_{name}": values for name, values in scope.queries._asdict().items()}
    if isinstance(scope, DirectedScope):
        request["relation"], lists["lines"] = scope.relation, scope.lines

    def make(folder: Path) -> dict[str, Any]:
        np.savez(folder / "lists.npz", **{k: ids for k, ids in lists.items() if ids is not None})
        return {"request": request}

    inputs = [graph.key, request, list(map(_hash, lists.values()))]
    return StoredScope(graph, cached("requests", inputs, make))


def _store_graph(graph: Graph) -> Entry:
    # Names change no score, so they stay where the rows are written.
    nameless = replace(graph, names=None, display_names=None)
    content = [whole_graph_hash(nameless), _hash(nameless.positions)]
    return cached("graphs", content, partial(save_mappable, nameless))


def _reference_to(kind: type[LinkModel]) -> str:
    if (name := model_name(kind)) in MODELS:
        return name
    module = sys.modules[kind.__module__]
    is_users_file = kind.__module__.startswith("oodlink_user_")
    return f"{module.__file__ if is_users_file else kind.__module__}:{kind.__name__}"


def _hash(values: Any) -> str | None:
    if values is None:
        return None
    array = np.ascontiguousarray(values)
    return f"{array.dtype} {array.shape} {hashlib.sha256(array.data).hexdigest()}"
