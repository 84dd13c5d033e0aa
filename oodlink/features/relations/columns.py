"""The columns of `relations/1`. None names a node or a relation, so they suit any typed graph."""

import numpy as np

from oodlink.features.block import FeatureBlock, Wording
from oodlink.features.relations.reasons import RuleReasons
from oodlink.features.relations.survey import survey_of
from oodlink.graph import Graph
from oodlink.kernels.role_fit import role_fit

# Nodes with more steps in a role than this are not told apart.
_COUNTED = 6
# The arithmetic on this many links stays in the cache.
_CHUNK_ROWS = 4096


class RelationsBlock(FeatureBlock):
    """Rules over paths of up to three steps, shared traits, and how well a role suits each end."""

    name = "relations/1"
    pair_columns, end_columns = 23, 42
    backend = "numba"
    reads_relations = True

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._survey = survey = survey_of(graph)
        steps, sizes = survey.steps, survey.group_sizes[:-1]
        roles, count = steps.roles[steps.group_starts[:-1]], len(steps.reverse)
        self._degrees = np.diff(steps.starts)
        nodes, self._mean_degree = np.count_nonzero(self._degrees), graph.mean_degree
        holders, self._totals = np.bincount(roles, None, count), np.bincount(roles, sizes, count)
        self._mean_sizes = (self._totals + 1) / (holders + 1)
        self._reach = (holders + 1) / (nodes + 1)
        # By Good and Turing: the nodes with one more step tell how often one with k lacks a step.
        having = np.zeros((count, _COUNTED + 2))
        np.add.at(having, (roles, np.minimum(sizes, _COUNTED + 1)), 1)
        having[:, 0] = nodes - holders
        self._next = (having[:, 1:] + 0.2) / (having[:, :-1] + 1)

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return ["direction or relations (--directed, --relation-column)"] * (graph.arcs is None)

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        return RuleReasons(graph, pairs)

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        survey = self._survey
        of_link, of_ends, _ = survey.rule_evidence(pairs)
        traits, roles = survey.trait_evidence(pairs)[0], survey.roles_of(pairs)
        own = survey.group_sizes[survey.groups_of(pairs)]
        nodes = np.ascontiguousarray(pairs[:, :2])
        fit = role_fit(nodes.ravel(), roles.ravel(), own.ravel(), survey.steps, survey.role_counts)
        fit = fit.reshape(len(pairs), 2, fit.shape[1])
        rows = np.empty((len(pairs), self.pair_columns + 2 * self.end_columns), np.float32)
        for start in range(0, len(pairs), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            ends = self._of_ends(*(a[part] for a in (nodes, roles, own, of_ends, traits, fit)))
            rows[part, : self.pair_columns] = self._of_links(of_link[part], roles[part, 0])
            rows[part, self.pair_columns :] = ends.reshape(len(ends), -1)
        return rows

    def _of_links(self, rules: np.ndarray, roles: np.ndarray) -> np.ndarray:
        best = rules[:, :, 0].max(axis=1)
        share = self._totals[roles] / max(self._totals.sum(), 1)
        parts = _log(rules[:, :, :5]), _log(rules[:, :, 5:], 1), best / (1 + best), _log(share)
        return np.concatenate([part.reshape(len(roles), -1) for part in parts], axis=1)

    def _of_ends(
        self,
        nodes: np.ndarray,
        roles: np.ndarray,
        own: np.ndarray,
        rules: np.ndarray,
        traits: np.ndarray,
        fit: np.ndarray,
    ) -> np.ndarray:
        degrees, mean = self._degrees[nodes], self._mean_sizes[roles]
        columns = [
            *(_log(rules), _log(traits), traits[..., 6], np.sqrt(traits[..., 9])),
            *(_log(fit[..., :3], 0.01), fit[..., 0], 1 / (1 + fit[..., 4])),
            np.log((fit[..., 3] + 0.1) / (own + 0.5)) / 4,
            *(1 / (1 + own), np.log((own + 0.5) / mean) / 4, np.log(mean) / 4),
            np.log(self._next[roles, np.minimum(own, _COUNTED)]) / 4,
            np.log(self._reach[roles]) / 4,
            np.log((degrees + 1) / (self._mean_degree + 1)) / 2,
            1 / (1 + degrees),
        ]
        parts = [column.reshape(len(nodes), 2, -1) for column in columns]
        return np.concatenate(parts, axis=2, dtype=np.float32)


def _log(values: np.ndarray, floor: float = 1e-3) -> np.ndarray:
    """0 at 0, and logarithmic from `floor` up."""
    return np.log(values / np.float32(floor) + 1) / 4
