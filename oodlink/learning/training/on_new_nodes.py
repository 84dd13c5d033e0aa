"""Training the networks with which a `lookalike` scores the pairs of a node that has no link."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from oodlink.data.holdouts.base import IsReserved, TooSmallError
from oodlink.graph import Graph
from oodlink.graph.hashes import pair_hashes
from oodlink.graph.links import keys_of
from oodlink.learning.new_node_examples import NodeFold, new_node_folds
from oodlink.learning.training.members import scores_by_members, train_members
from oodlink.models.base import LinkModel, rows_on_device
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import derive_seed, generator
from oodlink.utils.threads import one_thread


class NewNodeScores(NamedTuple):
    """Pairs of hidden nodes, weighted to their real base rate."""

    identities: np.ndarray
    is_link: np.ndarray
    weights: np.ndarray
    scores: np.ndarray


def train_for_new_nodes(
    model: Lookalike, graph: Graph, seed: int, is_reserved: IsReserved | None = None
) -> NewNodeScores:
    """Give a trained model those networks. Each score is by one that left out its pair."""
    folds = _folds(graph, seed, is_reserved)
    with torch.no_grad():
        rows = torch.cat([rows_on_device(model, model.prepare(f.graph), f.pairs) for f in folds])
    found, networks = _joined(graph, folds, []), model._new_networks()
    left_out_by = _left_out_by(networks, graph, np.concatenate([fold.pairs for fold in folds]))
    with one_thread():
        log_odds = train_members(
            networks, rows, *found[:3], derive_seed(seed, "new nodes"), left_out_by
        )
    # A new node then counts as lacking as many links as any other, so all scores compare.
    shift = model.threshold - networks.threshold
    with torch.no_grad():
        for member in networks.members:
            member[-1].bias += shift  # type: ignore[index]
    model.for_new_nodes = networks.eval()
    return _as_for_one_new_node(found._replace(scores=log_odds + shift), graph, folds)


@torch.no_grad()
def scores_of_new_nodes(model: LinkModel, graph: Graph, seed: int) -> NewNodeScores:
    """The graph may be the one that the model was trained on, or have grown from it."""
    folds, scores = _folds(graph, seed, None), []
    for observed, pairs, *_ in folds:
        prepared = model.eval().prepare(observed)
        rows = rows_on_device(model, prepared, pairs)
        if isinstance(networks := getattr(model, "for_new_nodes", None), Lookalike):
            scores.append(scores_by_members(networks, rows, _left_out_by(networks, graph, pairs)))
        else:
            scores.append(model.logits(prepared, rows).double().cpu().numpy())
    return _as_for_one_new_node(_joined(graph, folds, scores), graph, folds)


def _as_for_one_new_node(
    found: NewNodeScores, graph: Graph, folds: list[NodeFold]
) -> NewNodeScores:
    """A fold hides many nodes at once, but a new node's list is drawn from all linked ones.

    So pairs of two hidden nodes are left out, and the other links count for theirs too. Otherwise
    a new node would be promised fewer links than the nodes like it have.
    """
    is_kept = np.concatenate([fold.graph.degrees[fold.pairs[:, :2]].any(axis=1) for fold in folds])
    if len(np.unique(found.is_link[is_kept])) < 2:
        return found
    partners = np.mean([np.count_nonzero(fold.graph.degrees) for fold in folds])
    scale = np.where(found.is_link, np.count_nonzero(graph.degrees) / partners, 1)
    return NewNodeScores(*(part[is_kept] for part in found._replace(weights=found.weights * scale)))


def _left_out_by(networks: Lookalike, graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """It goes by the ends' names, so that it is known again in a later graph."""
    if graph.names is None:
        graph = replace(graph, names=np.arange(graph.num_nodes).astype(str))
    return (pair_hashes(graph, pairs) % np.uint64(len(networks.members))).astype(int)


def _folds(graph: Graph, seed: int, is_reserved: IsReserved | None) -> list[NodeFold]:
    folds = []
    for observed, *columns in new_node_folds(graph, generator(seed, "hidden nodes")):
        is_free = slice(None) if is_reserved is None else ~is_reserved(graph, columns[0])
        folds.append(NodeFold(observed, *(values[is_free] for values in columns)))
    if len({label for fold in folds for label in np.unique(fold.is_link)}) < 2:
        raise TooSmallError("The graph has too few links to learn how a new node is linked.")
    return folds


def _joined(graph: Graph, folds: list[NodeFold], scores: list[np.ndarray]) -> NewNodeScores:
    pairs, is_link, weights = map(np.concatenate, zip(*(fold[1:] for fold in folds), strict=True))
    return NewNodeScores(
        keys_of(graph, pairs), is_link, weights, np.concatenate([np.empty(0), *scores])
    )
