"""Where a search and its self-check run: in this process, unless a flow runs them as tasks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from oodlink.models.base import LinkModel, scorer
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.findings import Links, SelfCheck
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import BLOCK_PAIRS, best_links, best_of_block
from oodlink.prediction.self_check import self_check
from oodlink.utils.progress import Progress

SearchBackend = Callable[[FittedModel, Scope, bool], tuple[Links, SelfCheck | None]]

_backend: ContextVar[SearchBackend | None] = ContextVar("search_backend", default=None)


@contextmanager
def searching_with(backend: SearchBackend) -> Iterator[None]:
    """In this block, `LinkPredictor.predict_links` has `backend` find and check its rows."""
    token = _backend.set(backend)
    try:
        yield
    finally:
        _backend.reset(token)


def search_and_check(
    fitted: FittedModel, scope: Scope, wants_check: bool, progress: Progress
) -> tuple[Links, SelfCheck | None]:
    if (backend := _backend.get()) is None:
        found = _search(fitted.model, fitted.ranking(scope), progress)
    elif scope.of_new_nodes:
        # Their check deals pairs out by the nodes' names, which a worker is not given.
        found, _ = backend(fitted, scope, False)
    else:
        return backend(fitted, scope, wants_check)
    return found, self_check(fitted, scope, progress) if wants_check else None


def _search(model: LinkModel, scope: Scope, progress: Progress) -> Links:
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
