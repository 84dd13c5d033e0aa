"""A search in pieces that need nothing of each other."""

import numpy as np

from oodlink.models.base import LinkModel, scorer
from oodlink.prediction.findings import Links
from oodlink.prediction.proposals import Proposals
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import BLOCK_PAIRS, best_of_block


def shards_of(scope: Scope, block_pairs: int = BLOCK_PAIRS) -> list[range]:
    """Places in `scope.sources`.

    A shard is one block of `best_links`. A model thus sees the same batches either way, and gives
    the same last bits.
    """
    ends = np.cumsum([len(nodes) for nodes in _SourcesOfBlocks(scope).blocks(block_pairs)]).tolist()
    return list(map(range, [0, *ends], ends))


class ShardSearch(Proposals):
    """Prepares the graph once, for any number of shards. `merged` joins what they find."""

    def __init__(self, model: LinkModel, scope: Scope) -> None:
        super().__init__(scope)
        self._score = scorer(model, scope.graph, BLOCK_PAIRS)

    def best_in(self, shard: range) -> Links:
        nodes = self._scope.sources[shard.start : shard.stop]
        block = self._all_pairs(nodes) if self.is_exact else self._candidates(nodes)
        return best_of_block(self._score, self._scope, block, self.is_exact)


class _SourcesOfBlocks(Proposals):
    """Its blocks are the source nodes alone, so they cost nothing to list."""

    def _candidates(self, nodes: np.ndarray) -> np.ndarray:
        return nodes

    _all_pairs = _candidates
