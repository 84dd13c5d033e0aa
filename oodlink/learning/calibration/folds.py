"""Links and unlinked pairs of a graph, weighted so that they occur at its real base rate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oodlink.data.holdouts.base import CalibrationRound, Holdout, IsReserved
from oodlink.data.unlinked_sample import Sample, sample_unlinked, thin_by_rank
from oodlink.features.attributes.suggested_sample import SuggestedLinks
from oodlink.features.relations.rivals import sample_absent_links
from oodlink.graph import Graph
from oodlink.graph.graph import without_events
from oodlink.graph.links import without_links
from oodlink.models.base import LinkModel, checked

MOST_LINKS = 30_000
_DRAWS_PER_LINK, _LEAST_DRAWS, _MOST_DRAWS = 12, 80_000, 360_000
_UNLINKED_PER_LINK, _LEAST_UNLINKED = 2, 25_000


class Fold(NamedTuple):
    """Pairs to be scored in `graph`, from which those that are links are hidden.

    Over all folds, the links' weights add up to the edges that can be hidden, and the others' to
    about the unlinked pairs.
    """

    graph: Graph
    pairs: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray


def weighted_folds(
    model: LinkModel,
    graph: Graph,
    holdout: Holdout,
    rng: np.random.Generator,
    is_reserved: IsReserved | None = None,
    repeats: int = 1,
) -> Iterator[Fold]:
    """Both kinds of pair are seen in the same folds, so a fold's gaps give neither away."""
    graph = without_events(graph)
    rounds, drawn_from = holdout.calibration_rounds(graph, MOST_LINKS, repeats, rng), None
    for part in rounds:
        links = sum(map(len, part.links))
        if part.graph is not drawn_from:
            drawn, drawn_from = _unlinked_pairs(part.graph, links, rng, is_reserved), part.graph
            scores = checked(model.score(part.graph, drawn.pairs))
        unlinked = thin_by_rank(drawn, scores, _LEAST_UNLINKED + _UNLINKED_PER_LINK * links, rng)
        for fold in _folds_of(part, unlinked, rng):
            yield fold._replace(weights=fold.weights / len(rounds))


def _unlinked_pairs(
    graph: Graph, links: int, rng: np.random.Generator, is_reserved: IsReserved | None
) -> Sample:
    draws = min(_LEAST_DRAWS + _DRAWS_PER_LINK * links, _MOST_DRAWS)
    suggested = SuggestedLinks(graph, draws) if graph.attributes and graph.attributes.used else None
    if graph.arcs is None:
        drawn = sample_unlinked(graph, draws, rng, more=suggested)
    else:
        # In a typed graph, the draws are shared among all relations.
        drawn = sample_absent_links(graph, 2 * draws, rng)
        drawn = drawn if suggested is None else suggested.merged_into(drawn, rng)
    if is_reserved is None or (is_out := is_reserved(graph, drawn.pairs)).all():
        return drawn
    pairs, weights = (values[~is_out] for values in drawn)
    return Sample(pairs, weights * drawn.weights.sum() / weights.sum())


def _folds_of(part: CalibrationRound, unlinked: Sample, rng: np.random.Generator) -> Iterator[Fold]:
    shares = np.array_split(rng.permutation(len(unlinked.pairs)), len(part.links))
    for links, rows in zip(part.links, shares, strict=True):
        yield Fold(
            without_links(part.graph, links),
            np.concatenate([links, unlinked.pairs[rows]]),
            np.arange(len(links) + len(rows)) < len(links),
            np.concatenate([np.full(len(links), part.weight), unlinked.weights[rows]]),
        )
