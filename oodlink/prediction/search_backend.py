"""Where a search runs: in this process, unless a flow has its shards run as tasks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from oodlink.models.base import LinkModel, scorer
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.findings import Links
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import BLOCK_PAIRS, best_links, best_of_block
from oodlink.utils.progress import Progress

SearchBackend = Callable[[LinkModel, Scope], Links]

_backend: ContextVar[SearchBackend | None] = ContextVar("search_backend", default=None)


@contextmanager
def searching_with(backend: SearchBackend) -> Iterator[None]:
    """In this block, `LinkPredictor.predict_links` has `backend` find its rows."""
    token = _backend.set(backend)
    try:
        yield
    finally:
        _backend.reset(token)


def run_search(model: LinkModel, scope: Scope, progress: Progress) -> Links:
    if (backend := _backend.get()) is not None:
        return backend(model, scope)
    candidates = candidates_for(scope)
    with progress("Searching", candidates.size) as advance:
        score = scorer(model, scope.graph, BLOCK_PAIRS)
        return best_links(score, scope, candidates, lambda block: advance(len(block)))


def shards_of(scope: Scope, block_pairs: int = BLOCK_PAIRS) -> list[range]:
    """Places in `scope.sources`.

    A shard is one block of `best_links`. A model thus sees the same batches either way, and gives
    the same last bits.
    """
    return candidates_for(scope).shards(block_pairs)


class ShardSearch:
    """Prepares the graph once, for any number of shards. `merged` joins what they find."""

    def __init__(self, model: LinkModel, scope: Scope) -> None:
        self._scope, self._candidates = scope, candidates_for(scope)
        self._score = scorer(model, scope.graph, BLOCK_PAIRS)

    def best_in(self, shard: range) -> Links:
        block = self._candidates.block(shard)
        return best_of_block(self._score, self._scope, block, self._candidates.is_exact)
