"""A search in pieces that need nothing of each other."""

from oodlink.models.base import LinkModel, scorer
from oodlink.prediction.candidates import Proposals
from oodlink.prediction.findings import Links
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import BLOCK_PAIRS, best_of_block


def shards_of(scope: Scope, block_pairs: int = BLOCK_PAIRS) -> list[range]:
    """Places in `scope.sources`.

    A shard is one block of `best_links`. A model thus sees the same batches either way, and gives
    the same last bits.
    """
    return Proposals(scope).shards(block_pairs)


class ShardSearch:
    """Prepares the graph once, for any number of shards. `merged` joins what they find."""

    def __init__(self, model: LinkModel, scope: Scope) -> None:
        self._scope, self._proposals = scope, Proposals(scope)
        self._score = scorer(model, scope.graph, BLOCK_PAIRS)

    def best_in(self, shard: range) -> Links:
        block = self._proposals.block(shard)
        return best_of_block(self._score, self._scope, block, self._proposals.is_exact)
