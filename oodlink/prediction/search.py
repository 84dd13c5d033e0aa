"""The best rows among the proposed pairs. Memory holds one block and the rows that are kept."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from oodlink.kernels.pair_keys import pair_keys, pairs_from_keys
from oodlink.prediction.candidates import Candidates
from oodlink.prediction.findings import Links
from oodlink.prediction.scope import Scope
from oodlink.utils.errors import OodlinkError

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
        return _best_of_each(Links(block, checked(score(block))), scope.k)
    pairs = pairs_from_keys(pair_keys(block) if is_exact else _distinct(pair_keys(block)))
    return _best(_at_least_best(Links(pairs, checked(score(pairs))), scope.k), scope.k)


def merged(parts: Iterable[Links], scope: Scope) -> Links:
    """The result of a search, from the best of each of its blocks, in the blocks' order."""
    kept = [Links(np.empty((0, 2), np.int32), np.empty(0))]
    for part in parts:
        kept.append(part)
        if not scope.per_node:
            kept = [_best(_joined(kept), scope.k)]
    pairs, scores = _joined(kept)
    order = np.argsort(-scores, kind="stable")
    return Links(pairs[order] if scope.per_node else scope.turned(pairs[order]), scores[order])


def checked(scores: np.ndarray) -> np.ndarray:
    if count := int(np.isnan(scores).sum()):
        raise OodlinkError(f"The model scored {count:,} pairs as NaN.")
    return scores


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
    _, by_ids = np.unique(pair_keys(links.pairs), return_index=True)
    order = by_ids[np.argsort(-links.scores[by_ids], kind="stable")[:k]]
    return Links(links.pairs[order], links.scores[order])


def _best_of_each(links: Links, k: int) -> Links:
    order = np.lexsort((links.pairs[:, 1], -links.scores, links.pairs[:, 0]))
    sources = links.pairs[order, 0]
    order = order[np.arange(len(order)) - np.searchsorted(sources, sources) < k]
    return Links(links.pairs[order], links.scores[order])
