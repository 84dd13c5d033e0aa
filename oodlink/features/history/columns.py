"""The columns of `history/1`. Time is measured in horizons, so they suit any stream and horizon."""

import numpy as np

from oodlink.features.block import FeatureBlock, Wording
from oodlink.features.history.past import Past
from oodlink.features.history.reasons import HistoryReasons
from oodlink.graph import Graph, window_of
from oodlink.kernels.decayed_counts import SCALES, node_history, recent_walks

_WALK_SCALES = SCALES[[1, 3]].astype(np.float32)
# An age is told apart between these, in horizons.
_YOUNGEST, _OLDEST = 0.02, 50


class HistoryBlock(FeatureBlock):
    """How often and how lately a pair and its ends were active, and walks over recent partners."""

    name = "history/1"
    pair_columns, end_columns = 21, 28

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._past = past = Past(graph)
        nodes = node_history(graph.edges, past.events.starts, past.ages, graph.num_nodes)
        counts = nodes.counts.reshape(graph.num_nodes, -1)
        steps = np.exp(-nodes.partner_ages[:, :, None] / _WALK_SCALES)
        # The added 1 lets a walk over old edges fade, which normalising alone would undo.
        norms = (steps.sum(axis=1) + 1) ** -0.5
        # How lately its partners were active themselves.
        around = np.einsum("np,np->n", steps[:, :, 1], nodes.counts[:, 2, 1][nodes.partners])
        steps *= norms[:, None]
        steps *= norms[nodes.partners]
        self._partners, self._steps = nodes.partners, steps
        self._ends = np.column_stack(
            [
                _log(counts),
                _age_scale(nodes.ages),
                _log(past.partners_in_last_window.astype(np.float32)),
                _log(around * norms[:, 1] ** 2),
            ]
        )
        # Their product is the links that two nodes would get, were partners drawn by activity.
        rates = nodes.counts[:, 2:, 1:3].reshape(graph.num_nodes, -1)
        self._shares = rates / np.sqrt(rates.sum(axis=0, dtype=np.float64) + 1).astype(np.float32)
        self._spells = nodes.counts[:, 1, 2]

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return [] if window_of(graph) else ["a horizon to forecast"]

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        return HistoryReasons(Past(graph), pairs)

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        past, (first, second) = self._past, pairs.T
        counts = past.counts_of(rows := past.edges_of(pairs))
        is_repeat, starts = rows >= 0, past.events.starts[:-1]
        ages = np.column_stack([past.last_ages[rows], past.ages[starts[rows]]])
        shares = counts[:, 1, 2:3] / (self._spells[pairs] + 0.1)
        own = [
            is_repeat,
            _log(counts.reshape(len(pairs), -1)),
            counts[:, 1, :2] ** 0.5,
            (1 - _age_scale(ages)) * is_repeat[:, None],
            np.sqrt(shares.max(axis=1)),
            np.sqrt(shares.min(axis=1)),
            _log(self._shares[first] * self._shares[second], 1e-6),
        ]
        for ends in (pairs, pairs[:, ::-1]):
            walks = recent_walks(self._partners, self._steps, ends).reshape(len(pairs), -1)
            own += [self._ends[ends[:, 0]], _log(walks, 1e-4)]
        return np.concatenate([part.reshape(len(pairs), -1) for part in own], 1, dtype=np.float32)


def _log(values: np.ndarray, floor: float = 0.03) -> np.ndarray:
    """0 at 0, and logarithmic from `floor` up."""
    return np.log(values / floor + 1) / 4


def _age_scale(ages: np.ndarray) -> np.ndarray:
    """From 0 for now to 1 for long ago."""
    return np.log(np.minimum(ages, _OLDEST) / _YOUNGEST + 1) / np.float32(
        np.log(_OLDEST / _YOUNGEST + 1)
    )
