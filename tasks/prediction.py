"""The task that searches one shard of a graph for its likeliest links."""

from pathlib import Path

import numpy as np

from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.search_inputs import StoredModel, StoredScope
from oodlink.ops.runners.step import step
from oodlink.prediction.findings import Links
from oodlink.prediction.search_backend import ShardSearch

# A worker's next shard is usually of the same search, and preparing a large graph takes seconds.
_last_search: dict[tuple[str, str], ShardSearch] = {}


@step
def search_shard(model: StoredModel, scope: StoredScope, shard: range) -> Entry:
    def make(folder: Path) -> None:
        links = _search_of(model, scope).best_in(shard)
        np.savez(folder / "links.npz", pairs=links.pairs, scores=links.scores)

    return cached("shards", [model.identity(), scope.request.key, shard], make)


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
