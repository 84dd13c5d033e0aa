"""The best links of one shard of a search, as a cache entry."""

from pathlib import Path

import numpy as np

from oodlink.ops.cache import Entry
from oodlink.ops.runners.search_inputs import StoredModel, StoredScope
from oodlink.prediction.findings import Links
from oodlink.prediction.search_backend import ShardSearch

# A worker's next shard is usually of the same search, and preparing a large graph takes seconds.
_last_search: dict[tuple[str, str], ShardSearch] = {}


def save_best_links(model: StoredModel, scope: StoredScope, shard: range, folder: Path) -> None:
    if (key := (model.weights.key, scope.request.key)) not in _last_search:
        forget_search()
        _last_search[key] = ShardSearch(model.load(), scope.load())
    links = _last_search[key].best_in(shard)
    np.savez(folder / "links.npz", pairs=links.pairs, scores=links.scores)


def links_in(shard: Entry) -> Links:
    with np.load(shard.folder / "links.npz") as arrays:
        return Links(**arrays)


def forget_search() -> None:
    _last_search.clear()
