import numpy as np
import pytest

from oodlink import build_model
from oodlink.models.base import scorer
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import best_links, merged
from oodlink.prediction.search_backend import ShardSearch, shards_of
from tests.graphs import clustered_graph


@pytest.mark.parametrize("name", ["pretrained", "common-neighbors"])
@pytest.mark.parametrize("search", ["exact", "candidates"])
@pytest.mark.parametrize("per_node", [False, True])
def test_shards_of_any_size_give_the_rows_of_the_whole(name, search, per_node):
    model, graph = build_model(name), clustered_graph(60)
    scope = Scope(graph, 7, per_node, np.arange(3, 50), np.array([[3, 12], [4, 13]]), search)
    whole = best_links(scorer(model, graph), scope, candidates_for(scope))
    for block_pairs in (1, 500, 10**6):
        shards = shards_of(scope, block_pairs)
        assert [place for shard in shards for place in shard] == list(range(47))
        found = merged(map(ShardSearch(model, scope).best_in, shards), scope)
        assert all(map(np.array_equal, found, whole))
