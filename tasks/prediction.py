"""The task that searches one shard of a graph for its likeliest links."""

from pathlib import Path

from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.search_inputs import StoredModel, StoredScope
from oodlink.ops.runners.shard_entries import save_best_links
from oodlink.ops.runners.step import step


@step
def search_shard(model: StoredModel, scope: StoredScope, shard: range) -> Entry:
    def make(folder: Path) -> None:
        save_best_links(model, scope, shard, folder)

    return cached("shards", [model.identity(), scope.request.key, shard], make)
