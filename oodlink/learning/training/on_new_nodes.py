"""Training the networks with which a `lookalike` scores the pairs of a node that has no link."""

from typing import NamedTuple

import numpy as np
import torch

from oodlink.data.holdouts.base import IsReserved, TooSmallError
from oodlink.graph import Graph
from oodlink.graph.links import keys_of
from oodlink.learning.new_node_examples import new_node_folds
from oodlink.learning.training.members import train_members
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
    found, rows = _described(model, graph, seed, is_reserved, keeps_rows=True)
    networks = model._new_networks()
    with one_thread():
        log_odds = train_members(networks, rows, *found[:3], derive_seed(seed, "new nodes"))
    # A new node then counts as lacking as many links as any other, so all scores compare.
    shift = model.threshold - networks.threshold
    with torch.no_grad():
        for member in networks.members:
            member[-1].bias += shift  # type: ignore[index]
    model.for_new_nodes = networks.eval()
    return found._replace(scores=log_odds + shift)


def scores_of_new_nodes(model: LinkModel, graph: Graph, seed: int) -> NewNodeScores:
    return _described(model, graph, seed, None, keeps_rows=False)[0]


@torch.no_grad()
def _described(
    model: LinkModel, graph: Graph, seed: int, is_reserved: IsReserved | None, keeps_rows: bool
) -> tuple[NewNodeScores, torch.Tensor]:
    columns, kept = [], [torch.empty(0, device=model.runtime.device)]
    for observed, pairs, is_link, weights in new_node_folds(graph, generator(seed, "hidden nodes")):
        if is_reserved is not None:
            is_free = ~is_reserved(graph, pairs)
            pairs, is_link, weights = pairs[is_free], is_link[is_free], weights[is_free]
        prepared = model.eval().prepare(observed)
        rows = rows_on_device(model, prepared, pairs)
        scores = model.logits(prepared, rows).double().cpu().numpy()
        columns.append((keys_of(graph, pairs), is_link, weights, scores))
        kept += [rows] * keeps_rows
    if {bool(is_link) for _, labels, *_ in columns for is_link in np.unique(labels)} != {
        True,
        False,
    }:
        raise TooSmallError("The graph has too few links to learn how a new node is linked.")
    return NewNodeScores(*map(np.concatenate, zip(*columns, strict=True))), torch.cat(kept)
