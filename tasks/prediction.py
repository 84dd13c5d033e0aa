"""The tasks that search one shard of a graph for its likeliest links, and check the prediction."""

from pathlib import Path
from typing import Any

from oodlink.learning.fitting import Fitting
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.check_entries import save_check
from oodlink.ops.runners.search_inputs import StoredModel, StoredScope
from oodlink.ops.runners.shard_entries import forget_search, save_best_links
from oodlink.ops.runners.step import step
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.self_check import self_check
from oodlink.utils.progress import quietly


@step
def search_shard(model: StoredModel, scope: StoredScope, shard: range) -> Entry:
    def make(folder: Path) -> None:
        save_best_links(model, scope, shard, folder)

    return cached("shards", [model.identity(), scope.request.key, shard], make)


@step
def check_prediction(
    model: StoredModel, fitting: Fitting, learnt_from: str | None, scope: StoredScope
) -> Entry:
    def make(folder: Path) -> dict[str, Any]:
        # An earlier search's graph would only take up memory.
        forget_search()
        fitted = FittedModel(model.load(), fitting, learnt_from)
        return save_check(self_check(fitted, scope.load(), quietly), folder)

    return cached("checks", [model.identity(), fitting, learnt_from, scope.request.key], make)
