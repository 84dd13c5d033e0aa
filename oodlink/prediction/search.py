"""The best rows among the proposed pairs. Memory holds one block and the rows that are kept."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from oodlink.graph.links import keys_of, links_of
from oodlink.kernels.candidates import among_best_of_run
from oodlink.kernels.pair_keys import link_keys, links_from_keys
from oodlink.models.base import checked
from oodlink.prediction.candidate_source import Candidates
from oodlink.prediction.findings import Links
from oodlink.prediction.scope import Scope

# Large enough that a block's set-up, which grows with the nodes, is a small part of its time.
BLOCK_PAIRS = 2**20
Scorer = Callable[[np.ndarray], np.ndarray]


def best_links(
    score: Scorer,
    scope: Scope,
    candidates: Candidates,
    seen: Callable[[np.ndarray], None] = lambda block: None,
    block_pairs: int = BLOCK_PAIRS,
) -> Links:
    """Pairs of equal score are ordered by their ids, so the blocks do not change the result.

    Args:
        seen: Is given each block of candidates once it is scored.
    """

    def searched() -> Iterator[Links]:
        for block in candidates.blocks(block_pairs):
            yield best_of_block(score, scope, block, candidates.is_exact)
            seen(block)

    return merged(searched(), scope)


def best_of_block(score: Scorer, scope: Scope, block: np.ndarray, is_exact: bool) -> Links:
    """The rows of one block of candidates that can be among the best of all."""
    if scope.per_node:
        return _best_of_each(Links(block, scope.comparable(checked(score(block)), block)), scope)
    keys = keys_of(scope.graph, block)
    pairs = links_from_keys(keys if is_exact else _distinct(keys), block.shape[1])
    scores = scope.comparable(checked(score(pairs)), pairs)
    return _best(_at_least_best(Links(pairs, scores), scope.k), scope.k)


def merged(parts: Iterable[Links], scope: Scope) -> Links:
    """The result of a search, from the best of each of its blocks, in the blocks' order."""
    kept = [Links(scope.rows_of(links_of(scope.graph)[:0]), np.empty(0))]
    for part in parts:
        kept.append(part)
        if not scope.per_node:
            kept = [_best(_joined(kept), scope.k)]
    pairs, scores = _joined(kept)
    order = np.argsort(-scores, kind="stable")
    return Links(pairs[order] if scope.per_node else scope.turned(pairs[order]), scores[order])


def answers_in(found: Links, scope: Scope) -> tuple[Links, np.ndarray | None]:
    """The rows of each query in turn, with its node at the end that it gave, and its number."""
    if (queries := scope.queries) is None:
        return found, None
    order = np.argsort(lists := scope.lists_of(found.pairs), kind="stable")
    first, stop = (
        np.searchsorted(lists[order], scope.lists_for(queries), s) for s in ("left", "right")
    )
    counts = stop - first
    rows = order[np.arange(counts.sum()) + np.repeat(stop - counts.cumsum(), counts)]
    pairs, given_end = found.pairs[rows], queries.asks_for_source.repeat(counts).astype(int)
    is_turned = pairs[np.arange(len(pairs)), given_end] != queries.nodes.repeat(counts)
    pairs[is_turned, :2] = pairs[is_turned, 1::-1]
    return Links(pairs, found.scores[rows]), queries.numbers.repeat(counts)


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys.sort()
    return keys[np.diff(keys, prepend=-1) > 0]


def _joined(parts: list[Links]) -> Links:
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


def _at_least_best(links: Links, k: int) -> Links:
    """The k best, and those that tie with the last of them."""
    if len(links.scores) <= k:
        return links
    is_kept = links.scores >= np.partition(links.scores, -k)[-k]
    return Links(links.pairs[is_kept], links.scores[is_kept])


def _best(links: Links, k: int) -> Links:
    # Both ends of a pair may have proposed it, in different blocks.
    _, by_ids = np.unique(link_keys(links.pairs), return_index=True)
    order = by_ids[np.argsort(-links.scores[by_ids], kind="stable")[:k]]
    return Links(links.pairs[order], links.scores[order])


def _best_of_each(links: Links, scope: Scope) -> Links:
    # Sorting all candidates would take a tenth of a search.
    may_be_best = among_best_of_run(scope.lists_of(links.pairs), links.scores, scope.k)
    links = Links(links.pairs[may_be_best], links.scores[may_be_best])
    lists = scope.lists_of(links.pairs)
    order = np.lexsort((link_keys(links.pairs), -links.scores, lists))
    order = order[np.arange(len(order)) - np.searchsorted(lists[order], lists[order]) < scope.k]
    return Links(links.pairs[order], links.scores[order])
