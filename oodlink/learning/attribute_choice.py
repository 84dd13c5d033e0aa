"""Choosing the attributes that a model goes by. A column counts only if validation shows it helps.

A column helps if it tells a node's own links from those of other nodes, or foretells how many links
a node has. Both are learnt on half of the nodes, and tested on the other half.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import scale

from oodlink.features.attributes.answers import Answers, links_from, steps_of
from oodlink.features.attributes.vectors import column_vectors, similarities
from oodlink.graph import Graph
from oodlink.graph.attributes import Column
from oodlink.graph.links import are_known, kinds_of, links_of
from oodlink.graph.pairs import choose_rows
from oodlink.kernels.attribute_matches import group_matches
from oodlink.models.attribute_use import AttributeUse, columns_of, weights_in
from oodlink.models.base import LinkModel
from oodlink.utils.seeding import generator
from oodlink.utils.threads import one_thread

_MOST_LINKS, _MOST_NODES, _LEAST_NODES = 15_000, 20_000, 20
# A gain in log-likelihood counts if it is this many standard errors, and this much for each case.
_CLEAR_GAIN, _LEAST_GAIN = 2.5, 0.002
# What a node's degree tells of any one link is little beside what its partners tell.
_DEGREE_SHARE = 0.25


def with_useful_attributes(model: LinkModel, graph: Graph, seed: int) -> LinkModel:
    """An untrained model like this one, which takes those of the graph's attributes that help.

    `model` itself is returned if it reads none. `graph` must lack any links that will be tested.
    """
    if not model._takes_attributes:
        model._attribute_use = None
        return model
    if not columns_of(graph):
        return model if model._attribute_use is None else model._with_attributes(False)
    use = useful_columns(graph, seed)
    chosen = model._with_attributes(bool(weights_in(use)))
    chosen._attribute_use = use
    return chosen


def useful_columns(graph: Graph, seed: int) -> AttributeUse:
    """Every column, with its gain over that of the best as its weight."""
    assert graph.attributes is not None
    trial = _Trial(graph, generator(seed, "attributes"))
    with one_thread():
        gains = {column.name: trial.gain_of(column) for column in graph.attributes.table.columns}
    most, columns = max(*gains.values(), _LEAST_GAIN), columns_of(graph)
    return {
        name: columns[name]._replace(weight=round(gains[name] / most, 4))
        for name in sorted(gains, key=lambda name: -gains[name])
    }


class _Trial:
    """Links, each beside a false one in which another link's node stands in for one end.

    Nodes thus occur as often in false links as in true ones, and popularity tells nothing.
    """

    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        assert graph.attributes is not None
        self._graph, self._rows, self._answers = graph, graph.attributes.rows, Answers(graph)
        own, others, roles = steps_of(graph, choose_rows(links_of(graph), _MOST_LINKS, rng))
        groups = 2 * roles + (0 if graph.sides is None else graph.sides[own])
        order, shuffled = np.argsort(groups), np.lexsort((rng.random(len(own)), groups))
        own, others, roles, stand_ins = own[order], others[order], roles[order], own[shuffled]
        is_false = ~are_known(graph, links_from(graph, stand_ins, others, roles))
        is_false &= stand_ins != others
        self._own, self._stand_ins, self._others = (a[is_false] for a in (own, stand_ins, others))
        self._asked = self._answers.ids_of(self._others, roles[is_false])
        self._halves = rng.permutation(graph.num_nodes) % 2
        self._linked = choose_rows(np.flatnonzero(graph.degrees), _MOST_NODES, rng)

    def gain_of(self, column: Column) -> float:
        """In log-likelihood for each link. It is 0 unless luck cannot explain it."""
        vectors = column_vectors(column)[self._rows]
        of_degrees = self._gain_on_degrees(vectors, column.is_filled[self._rows])
        return self._gain_on_links(column, vectors) + _DEGREE_SHARE * of_degrees

    def _gain_on_links(self, column: Column, vectors: np.ndarray) -> float:
        # That a node has a value at all says nothing for the column.
        is_filled = column.is_filled[self._rows]
        cases = is_filled[self._own] & is_filled[self._stand_ins]
        own, stand_ins, others, asked = (
            values[cases] for values in (self._own, self._stand_ins, self._others, self._asked)
        )
        halves = self._halves[own]
        if min(len(np.unique(own[halves == half])) for half in (0, 1)) < _LEAST_NODES / 2:
            return 0.0

        def evidence(nodes: np.ndarray) -> np.ndarray:
            # Neither of the two may find the true link among those of the other end.
            around = group_matches(vectors, self._answers.holders, nodes, asked, own)
            direct = similarities(column, self._rows[np.column_stack([nodes, others])])
            return np.column_stack([around, direct]).astype(float)

        leads = scale(evidence(own) - evidence(stand_ins), with_mean=False)
        signs = np.resize([1, -1], len(leads))
        learner = LogisticRegression(fit_intercept=False)
        logits = signs * cross_val_predict(
            learner,
            leads * signs[:, None],
            signs,
            cv=PredefinedSplit(halves),
            method="decision_function",
        )
        return _if_clear(np.log(2) - np.logaddexp(0, -logits), own) * float(cases.mean()) ** 0.5

    def _gain_on_degrees(self, vectors: np.ndarray, is_filled: np.ndarray) -> float:
        graph, nodes = self._graph, self._linked[is_filled[self._linked]]
        if np.bincount(self._halves[nodes], minlength=2).min() < _LEAST_NODES / 2:
            return 0.0
        degrees = np.log(graph.degrees[nodes])
        # A model knows a node's side and kind without any column.
        kinds = np.unique(kinds_of(graph)[nodes], return_inverse=True)[1]
        degrees = scale(degrees - (np.bincount(kinds, degrees) / np.bincount(kinds))[kinds])
        cv = PredefinedSplit(self._halves[nodes])
        guesses = cross_val_predict(Ridge(10), vectors[nodes].astype(float), degrees, cv=cv)
        gains = (degrees**2 - (degrees - guesses) ** 2) / 2
        return _if_clear(gains, nodes) * len(nodes) / len(self._linked)


def _if_clear(gains: np.ndarray, nodes: np.ndarray) -> float:
    """Their mean. The gains of one node are not independent, and count as one for the error."""
    mean = float(gains.mean())
    error = np.sqrt((np.bincount(nodes, gains - mean) ** 2).sum()) / len(gains)
    return mean if mean > max(_CLEAR_GAIN * error, _LEAST_GAIN) else 0.0
