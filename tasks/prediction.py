"""Tasks that calibrate a model on a graph, search it shard by shard, and check the result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.models.base import LinkModel
from oodlink.models.saving import save_model
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.graph_entries import graph_in
from oodlink.ops.runners.search_inputs import StoredModel, StoredScope
from oodlink.ops.runners.step import step
from oodlink.prediction.calibration import Calibrated
from oodlink.prediction.finder import LinkFinder
from oodlink.prediction.findings import Links, SelfCheck
from oodlink.prediction.odds import OddsCurve
from oodlink.prediction.shards import ShardSearch

# A worker's next shard is usually of the same search, and preparing a large graph takes seconds.
_last_search: dict[tuple[str, str], ShardSearch] = {}


@step
def calibrate(model: StoredModel, graph: Entry, seed: int) -> Entry:
    """The entry holds the folder `model`, which may have been sharpened, and its `curve`."""

    def make(folder: Path) -> dict[str, Any]:
        calibrated = LinkFinder(model.load(), graph_in(graph), seed).calibrated
        save_model(calibrated.model, folder / "model")
        return {"curve": {k: np.asarray(v).tolist() for k, v in vars(calibrated.curve).items()}}

    return cached("calibrations", [model.identity(), graph.key, seed], make)


@step
def search_shard(model: StoredModel, scope: StoredScope, shard: range) -> Entry:
    def make(folder: Path) -> None:
        links = _search_of(model, scope).best_in(shard)
        np.savez(folder / "links.npz", pairs=links.pairs, scores=links.scores)

    return cached("shards", [model.identity(), scope.request.key, shard], make)


@step
def self_check(
    model: StoredModel, scope: StoredScope, seed: int, refit: Callable[[Graph], LinkModel] | None
) -> SelfCheck | None:
    asked = scope.load()
    return LinkFinder(model.load(), asked.graph, seed, refit).self_check(asked)


def calibrated_in(model: StoredModel, graph: Graph) -> Calibrated:
    """From a model whose weights are an entry of `calibrate`."""
    curve = model.weights.read("curve")
    arrays = {name: np.array(curve[name]) for name in ("knots", "log_odds")}
    return Calibrated(graph, model.load(), OddsCurve(**curve | arrays))


def links_in(shard: Entry) -> Links:
    with np.load(shard.folder / "links.npz") as arrays:
        return Links(**arrays)


def forget_search() -> None:
    _last_search.clear()


def _search_of(model: StoredModel, scope: StoredScope) -> ShardSearch:
    if (key := (model.weights.key, scope.request.key)) not in _last_search:
        forget_search()
        _last_search[key] = ShardSearch(model.load(), scope.load())
    return _last_search[key]
