"""DyGLib's protocol (Yu, Sun, Du and Lv, 2023): its split, its negatives and its batches."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.samplers import random_walk

BATCH = 200
_TRAINED_UNTIL, _TESTED_FROM, _WITHHELD_NODES = 0.7, 0.85, 0.1


class Queries(NamedTuple):
    """In order of time: a source, and a row of targets to score for it."""

    times: np.ndarray
    sources: np.ndarray
    targets: np.ndarray


@dataclass(frozen=True, eq=False)
class EventLog:
    """Directed events in order of time, with their self-loops."""

    pairs: np.ndarray
    times: np.ndarray
    nodes: int

    @cached_property
    def targets(self) -> np.ndarray:
        return np.unique(self.pairs[:, 1])

    @cached_property
    def tested(self) -> np.ndarray:
        rows = np.flatnonzero(self.times > np.quantile(self.times, _TESTED_FROM))
        if len(rows) == 0:
            raise TooSmallError("The last 15 % of the events have one time. Check the time column.")
        return rows

    def where(self, is_kept: np.ndarray) -> Self:
        if is_kept.sum() < 50 or np.ptp(self.times[is_kept]) == 0:
            raise TooSmallError("Too few events are left to train on. Raise sample, up to 1.")
        return type(self)(self.pairs[is_kept], self.times[is_kept], self.nodes)

    def training_part(self, rng: np.random.Generator) -> Self:
        """The first 70 %, less the events of a tenth of the nodes, drawn from those seen later."""
        is_early = self.times <= np.quantile(self.times, _TRAINED_UNTIL)
        withheld = rng.permutation(np.unique(self.pairs[~is_early]))
        withheld = withheld[: int(_WITHHELD_NODES * self.nodes)]
        return self.where(is_early & ~np.isin(self.pairs, withheld).any(axis=1))

    def among_sample(self, share: float, rng: np.random.Generator) -> Self:
        """The events between a share of the nodes, which a random walk along events finds."""
        known = np.unique(self.pairs)
        steps = np.searchsorted(known, np.vstack([self.pairs, self.pairs[:, ::-1]]))
        tails, heads = steps[np.argsort(steps[:, 0], kind="stable")].T
        starts = np.searchsorted(tails, np.arange(len(known) + 1))
        count = min(round(share * self.nodes), len(known))
        chosen = known[random_walk(starts, heads.copy(), count, rng)]
        return self.where(np.isin(self.pairs, chosen).sum(axis=1) == 2)

    def queries(self, rows: np.ndarray, targets: np.ndarray) -> Queries:
        return Queries(self.times[rows], self.pairs[rows, 0], targets)

    def with_random_targets(self, rng: np.random.Generator) -> Queries:
        """Each tested event's own target, and one of all targets, which may be the same."""
        others = rng.choice(self.targets, len(self.tested))
        return self.queries(self.tested, np.column_stack([self.pairs[self.tested, 1], others]))

    def historical_negatives(self, rng: np.random.Generator) -> Queries:
        """For each tested event, a pair from before its batch that is silent during the batch."""
        keys, drawn = self.pairs.astype(np.int64) @ [self.nodes, 1], []
        distinct, firsts = np.unique(keys, return_index=True)
        for start in range(0, len(self.tested), BATCH):
            times = self.times[self.tested[start : start + BATCH]]
            during = slice(
                *np.searchsorted(self.times, [times[0], np.nextafter(times[-1], np.inf)])
            )
            silent = np.setdiff1d(distinct[firsts < during.start], keys[during])
            # Too few are made up with random targets.
            spare = rng.choice(self.pairs[:, 0], len(times)).astype(np.int64) * self.nodes
            spare += rng.choice(self.targets, len(times))
            drawn.append(np.append(rng.permutation(silent)[: len(times)], spare)[: len(times)])
        sources, targets = np.divmod(np.concatenate(drawn), self.nodes)
        return Queries(
            self.times[self.tested], sources.astype(np.int32), targets[:, None].astype(np.int32)
        )
