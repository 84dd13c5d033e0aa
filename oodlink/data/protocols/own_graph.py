"""The protocol on a user's graph: train on a sample or on another graph, and test at full size."""

from dataclasses import dataclass, replace

import numpy as np

from oodlink.data.holdouts.base import Hidden, Holdout, TooSmallError
from oodlink.data.holdouts.registry import holdout_named
from oodlink.data.negative_pool import NegativePool
from oodlink.data.samplers import require_sampling, sample_nodes
from oodlink.data.splits import LinkTask, Split
from oodlink.data.training_tasks import training_tasks
from oodlink.graph import Graph
from oodlink.graph.links import are_known
from oodlink.graph.pairs import distinct_pairs
from oodlink.utils.errors import InputError, require, require_known
from oodlink.utils.seeding import generator

NEGATIVE_KINDS = ("uniform", "degree", "hard")
# A hard positive brings 500 negatives with it.
MOST_TEST_POSITIVES, MOST_HARD_POSITIVES = 50_000, 500
LEAST_SAMPLE_EDGES = 50


@dataclass(frozen=True, kw_only=True, eq=False)
class Protocol:
    """How a graph is split.

    Attributes:
        sample: The share of nodes to train on. With 1, and no `train_on`, there is no sample.
        train_on: Another graph to train on, in place of a sample.
        split: `random`, or `time` to test on the newest edges.
        negatives: One of `NEGATIVE_KINDS`, or the very pairs to test against at full size.
        hidden_share: The share of edges that are tested.
    """

    sample: float = 0.1
    sampler: str = "auto"
    train_on: Graph | None = None
    split: str = "random"
    negatives: str | np.ndarray = "uniform"
    hidden_share: float = 0.1

    @property
    def holdout(self) -> Holdout:
        return holdout_named(self.split)

    def check(self, graph: Graph) -> None:
        require_sampling(self.sample, self.sampler)
        require(0 < self.hidden_share < 1, "hidden_share", "between 0 and 1", self.hidden_share)
        self.holdout.require_usable(graph, self.train_on or graph)
        if isinstance(self.negatives, str):
            require_known("kind of negatives", self.negatives, NEGATIVE_KINDS)
        elif (linked := are_known(graph, self.negatives)).any():
            first = self.negatives[linked][0, :2]
            source, target = first if graph.names is None else graph.names[first]
            raise InputError(
                f"{linked.sum():,} of the given negatives are edges of the graph, the first being "
                f"({source}, {target}). Take them out."
            )

    def splits(self, graph: Graph, seed: int) -> dict[str, Split]:
        """Two splits that end in the very same test at full size.

        `small`, if there is one, trains on the sample or on `train_on`, and has the tests
        `transductive` and `ood`. `whole` trains on all that is observed of `graph`.
        """
        rng = generator(seed, "whole")
        given = []
        if not isinstance(self.negatives, str):
            given.append(distinct_pairs(self.negatives))
        pool = NegativePool(graph, given)
        hidden = self.holdout.hide(graph, self.hidden_share, rng)
        on_whole = training_tasks(hidden.observed, pool, self.holdout, rng)

        small = None
        if self.train_on is not None:
            small = self._small_split(self.train_on, NegativePool(self.train_on), seed)
        elif self.sample < 1:
            small = self._sample_split(hidden, given, pool, seed)

        if given:
            test = LinkTask(hidden.observed, hidden.positives[:MOST_TEST_POSITIVES], given[0])
        else:
            test = self._test(hidden, pool, rng)
        splits = {"whole": Split(*on_whole, {"whole": test})}
        if small is None:
            return splits
        return {"small": replace(small, tests={**small.tests, "ood": test})} | splits

    def _sample_split(
        self, hidden: Hidden, given: list[np.ndarray], pool: NegativePool, seed: int
    ) -> Split:
        # Sampled from the observed graph, so that not even the choice of nodes sees a test edge.
        graph = hidden.observed
        nodes = sample_nodes(graph, self.sample, self.sampler, generator(seed, "sample"))
        sample = graph.subgraph(nodes)
        require_enough_edges(sample)
        reserved = [graph.pairs_within(nodes, pairs) for pairs in (hidden.positives, *given)]
        split = self._small_split(sample, NegativePool(sample, reserved), seed)
        used = np.concatenate([task.negatives for task in (*split.train, split.validation)])
        pool.reserve(nodes[used])
        return split

    def _small_split(self, graph: Graph, pool: NegativePool, seed: int) -> Split:
        rng = generator(seed, "small")
        hidden = self.holdout.hide(graph, self.hidden_share, rng)
        tasks = training_tasks(hidden.observed, pool, self.holdout, rng)
        return Split(*tasks, {"transductive": self._test(hidden, pool, rng)})

    def _test(self, hidden: Hidden, pool: NegativePool, rng: np.random.Generator) -> LinkTask:
        kind = self.negatives if isinstance(self.negatives, str) else "uniform"
        most = MOST_HARD_POSITIVES if kind == "hard" else MOST_TEST_POSITIVES
        positives = hidden.positives[:most]
        if (available := pool.available(hidden.eligible)) == 0:
            raise TooSmallError("The graph has too few unlinked pairs to both train and test on.")
        if kind == "hard":
            negatives, rivals = pool.hard(hidden.observed, positives, rng, hidden.eligible)
            return LinkTask(hidden.observed, positives, negatives, rivals)
        if kind == "degree":
            return LinkTask(hidden.observed, positives, pool.degree_matched(positives, rng))
        negatives = pool.uniform(min(len(positives), available), rng, hidden.eligible)
        return LinkTask(hidden.observed, positives, negatives)


def require_enough_edges(sample: Graph) -> None:
    if sample.num_edges < LEAST_SAMPLE_EDGES:
        raise TooSmallError(
            f"The sample of {sample.num_nodes:,} nodes has {sample.num_edges} edges, and training "
            f"needs {LEAST_SAMPLE_EDGES}. Raise --sample; 1 trains on the whole graph."
        )
