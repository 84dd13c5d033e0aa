"""A weighted sample that stands for all pairs at a cut, labelled by the window that came next."""

from typing import NamedTuple

import numpy as np

from oodlink.data.holdouts.windows import Cut
from oodlink.data.unlinked_sample import Sample, sample_unlinked
from oodlink.graph import Graph, is_of_senders, window_of
from oodlink.graph.directed import turned_back
from oodlink.graph.pairs import choose_rows
from oodlink.kernels.pair_keys import pair_keys
from oodlink.utils.seeding import systematic_counts

_MOST_POSITIVES, _MOST_SILENT_EDGES, _UNLINKED_DRAWS = 8000, 8000, 14_000
_RECENT_HORIZONS = 2


class WindowSample(NamedTuple):
    """`weights` say how many pairs each stands for."""

    pairs: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray


def sample_window(cut: Cut, rng: np.random.Generator) -> WindowSample:
    """Negatives are drawn mostly among recent partners and active nodes, where the doubt lies."""
    graph, positives = cut.graph, choose_rows(cut.positives, _MOST_POSITIVES, rng)
    unlinked = sample_unlinked(graph, _UNLINKED_DRAWS, rng, recent_part(graph))
    others, weights = _joined(_by_recency(graph.edges, _ages(graph), rng), unlinked)
    if is_of_senders(graph):
        others, weights = _with_replies(Sample(others, weights), graph, rng)
    is_silent = ~np.isin(pair_keys(others), pair_keys(cut.positives))
    pairs = np.concatenate([positives, others[is_silent]])
    of_positives = np.full(len(positives), len(cut.positives) / max(len(positives), 1))
    return WindowSample(
        pairs, np.arange(len(pairs)) < len(positives), np.append(of_positives, weights[is_silent])
    )


def _by_recency(pairs: np.ndarray, ages: np.ndarray, rng: np.random.Generator) -> Sample:
    closeness = 1 / (1 + ages)
    chances = np.minimum(_MOST_SILENT_EDGES * (closeness / closeness.sum()), 1)
    chances = np.maximum(chances, min(_MOST_SILENT_EDGES / 4 / len(pairs), 1))
    is_drawn = systematic_counts(chances, rng) > 0
    return Sample(pairs[is_drawn], 1 / chances[is_drawn])


def _with_replies(sample: Sample, graph: Graph, rng: np.random.Generator) -> Sample:
    """A first reply scores high, but no walk leads to it.

    One that a uniform draw met would stand for thousands, and flatten the top of the curve of odds.
    """
    replies = turned_back(graph, graph.edges)[:, ::-1]
    if not (is_first := ~graph.has_edges(replies)).any():
        return sample
    is_kept = ~np.isin(pair_keys(sample.pairs), pair_keys(replies[is_first]))
    drawn = _by_recency(replies[is_first], _ages(graph)[is_first], rng)
    return _joined(Sample(sample.pairs[is_kept], sample.weights[is_kept]), drawn)


def _joined(*samples: Sample) -> Sample:
    return Sample(*map(np.concatenate, zip(*samples, strict=True)))


def recent_part(graph: Graph) -> Graph:
    """Of a graph at a cut: its edges that were active in the two horizons up to its last event."""
    ages = _ages(graph)
    edges = graph.edges[ages <= ages.min() + _RECENT_HORIZONS]
    return Graph(graph.num_nodes, edges, sides=graph.sides)


def _ages(graph: Graph) -> np.ndarray:
    """For each edge, the horizons since its last event."""
    window = window_of(graph)
    assert graph.events is not None
    assert window is not None
    return (window.start - graph.events.lasts) / window.length
