"""Hiding the newest links, which asks a model for the links that come next."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from oodlink.data.holdouts.base import (
    ONE_IN,
    CalibrationRound,
    Hidden,
    Holdout,
    TooSmallError,
    count_to_hide,
)
from oodlink.graph import Graph
from oodlink.graph.links import keep_links, links_of, links_within, times_of
from oodlink.utils.seeding import generator

# Each step back in time shrinks the graph, and with it the likeness to the one that is scored.
_MOST_STEPS_BACK = 4


class NewestLinks(Holdout):
    name = "time"
    assumption = "are still to come, and will arrive as the newest ones did"

    def lack_of(self, graph: Graph) -> str | None:
        if graph.times is None or np.ptp(graph.times) == 0:
            return "A split by time needs edges of different times. Name them with --time-column."
        return None

    def hide(self, graph: Graph, share: float, rng: np.random.Generator) -> Hidden:
        count, times = count_to_hide(graph, share), times_of(graph)
        assert times is not None
        # Edges of one moment stay together.
        is_old = times < np.sort(times)[-count]
        if not is_old.any():
            is_old = times == times.min()
        observed, newest = keep_links(graph, is_old), links_of(graph)[~is_old]
        eligible = observed.degrees > 0
        if not (is_known := eligible[newest[:, :2]].all(axis=1)).any():
            raise TooSmallError(
                "The graph has no newer edges between nodes that were seen before. Use --split "
                "random."
            )
        return Hidden(observed, rng.permutation(newest[is_known]), eligible)

    def hide_for_gate(self, graph: Graph) -> Hidden:
        return self.hide(graph, 1 / ONE_IN, generator(0, "holdout"))

    def folds(self, graph: Graph, most_links: int, rng: np.random.Generator) -> Iterator[Hidden]:
        return islice(self._back_in_time(graph, rng), _MOST_STEPS_BACK)

    def can_train_on(self, graph: Graph, rng: np.random.Generator) -> bool:
        """Coarse times, such as two years, leave no earlier step to train on."""
        return len(list(islice(self._back_in_time(graph, rng), 2))) == 2

    def calibration_rounds(
        self, graph: Graph, most_links: int, repeats: int, rng: np.random.Generator
    ) -> list[CalibrationRound]:
        rounds, later_edges = [], len(links_of(graph))
        for observed, positives, _ in self.folds(graph, most_links, rng):
            known, chosen = np.flatnonzero(observed.degrees), positives[:most_links]
            # Links to newcomers cannot be predicted, but they count among those that are to come.
            edges = len(links_of(observed))
            weight = edges * (len(positives) / (later_edges - edges)) / len(chosen)
            links = [links_within(observed, known, chosen)]
            rounds.append(CalibrationRound(observed.subgraph(known), links, weight))
            later_edges, most_links = edges, most_links - len(chosen)
            if most_links == 0:
                break
        return rounds

    def _back_in_time(self, graph: Graph, rng: np.random.Generator) -> Iterator[Hidden]:
        with suppress(TooSmallError):
            while True:
                yield (fold := self.hide(graph, 1 / ONE_IN, rng))
                graph = fold.observed
