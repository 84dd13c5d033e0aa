"""Recall@K and NDCG@K of each node's list, as in the papers on recommendation."""

import numpy as np


def list_metrics(
    rows: np.ndarray, wanted: np.ndarray, counts: np.ndarray, k: int
) -> dict[str, float]:
    """The means over the nodes that have a test link.

    Args:
        rows: `[count, 2]` ids of a node and of one that is listed for it, the best rows first.
        wanted: The test links, in the same form.
        counts: Each node's number of test links. Any that `wanted` lacks count as missed.
    """
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    places = np.arange(len(rows)) - np.searchsorted(rows[:, 0], rows[:, 0])
    is_hit = np.isin(_keys(rows), _keys(wanted)) & (places < k)
    discounts, is_tested = 1 / np.log2(np.arange(k) + 2), counts > 0
    hits, gains = (
        np.bincount(rows[is_hit, 0], weights, len(counts))[is_tested]
        for weights in (None, discounts[places[is_hit]])
    )
    best_gains = np.cumsum(discounts)[np.minimum(counts[is_tested], k) - 1]
    return {
        f"recall_at_{k}": float(np.mean(hits / counts[is_tested])),
        f"ndcg_at_{k}": float(np.mean(gains / best_gains)),
    }


def _keys(pairs: np.ndarray) -> np.ndarray:
    return pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
