"""Repeating a forecast at past cuts, and counting the rows that came true."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.windows import Cut
from oodlink.graph.pairs import choose_rows
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.training.on_windows import WindowExamples
from oodlink.models.simple_rules import simple_rules
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting.candidates import best_of_each
from oodlink.prediction.forecasting.fitting import ready_at
from oodlink.prediction.scope import Scope
from oodlink.utils.progress import Progress
from oodlink.utils.seeding import generator

# Rows per node are tested on a sample of the nodes, which tells as much as all of them would.
_MOST_NODES = 3000


class Hits(NamedTuple):
    """Rows that came true, by whether their pair had had an event before."""

    repeats: float
    new: float

    @property
    def total(self) -> float:
        return self.repeats + self.new


class Backtest(NamedTuple):
    """The same request at an earlier time.

    Attributes:
        hits: Of the model first, then of each simple rule.
        stated: The sums of the model's probabilities.
        chance: The hits of as many rows, drawn at random.
    """

    time: float
    as_of: str
    rows: int
    hits: dict[str, Hits]
    stated: Hits
    chance: float

    @property
    def own_hits(self) -> float:
        return next(iter(self.hits.values())).total


def run_backtests(
    fitted: FittedModel,
    examples: WindowExamples,
    asked: Scope,
    nodes: np.ndarray,
    count: int,
    progress: Progress,
) -> list[Backtest]:
    """Up to `count`, the oldest first. `nodes` gives the scope's nodes in the whole graph."""
    found = list[Backtest]()
    for k in range(1, count + 1):
        try:
            examples.cuts_before(k)
            with progress(f"Backtest {k} of {count}", None):
                found[:0] = filter(None, [_backtest(fitted, examples, asked, nodes, k)])
        except TooSmallError:
            break
        examples.forget(k + 1)
    return found


def _backtest(
    fitted: FittedModel, examples: WindowExamples, asked: Scope, nodes: np.ndarray, k: int
) -> Backtest | None:
    cut = examples.windows.cut(k)
    scope = _scope_at(cut, asked, nodes, examples.seed)
    if len(scope.sources) == 0 or scope.size == 0:
        return None
    then = ready_at(fitted, examples, k, cut.graph)
    rules = {name: rule for name, rule in simple_rules(cut.graph).items() if name != then.name}
    lists = best_of_each({then.name: then.model, **rules}, scope)

    def split(pairs: np.ndarray, values: np.ndarray) -> Hits:
        is_repeat = cut.graph.has_edges(pairs)
        return Hits(values[is_repeat].sum().item(), values[~is_repeat].sum().item())

    hits = {
        name: split(pairs, np.isin(pair_keys(pairs), pair_keys(cut.positives)))
        for name, (pairs, _) in lists.items()
    }
    pairs, scores = lists[then.name]
    stated = split(pairs, then.probabilities(scores))
    chance = len(pairs) * len(scope.rows_of(cut.positives)) / scope.size
    windows = examples.windows
    return Backtest(windows.time_of(k), windows.text_of(k), len(pairs), hits, stated, chance)


def _scope_at(cut: Cut, asked: Scope, nodes: np.ndarray, seed: int) -> Scope:
    """The request in the ids of an earlier graph, which lacks the newest nodes."""
    known = np.flatnonzero(np.isin(nodes, cut.nodes))
    listed = None if asked.nodes is None else np.flatnonzero(asked.is_source[known])
    if asked.per_node and asked.is_source[known].sum() > _MOST_NODES:
        rng = generator(seed, "backtested nodes")
        listed = np.sort(choose_rows(np.flatnonzero(asked.is_source[known]), _MOST_NODES, rng))
    barred = None if asked.excluded is None else asked.graph.pairs_within(known, asked.excluded)
    return replace(asked, graph=cut.graph, nodes=listed, excluded=barred)
