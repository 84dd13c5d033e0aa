"""Evaluates models by the ranks of hidden links: in a directed graph, or in a given split."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.own_graph import Protocol
from oodlink.data.splits import LinkTask
from oodlink.data.training_tasks import training_tasks
from oodlink.graph import Graph
from oodlink.graph.links import are_known, distinct_links, first_rows, keys_of, links_of
from oodlink.io.readers.given_links import GivenLinks
from oodlink.learning.attribute_choice import with_useful_attributes
from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.rank_result import RankEvaluation, breakdown_rows, notes_on
from oodlink.learning.fitting import Fitting
from oodlink.learning.link_tests import RANK_METRICS, LinkTest, drawn_negatives
from oodlink.learning.statistics import RESULT_COLUMNS
from oodlink.learning.training import train
from oodlink.models.base import LinkModel
from oodlink.utils.errors import InputError
from oodlink.utils.seeding import derive_seed, generator

# Of the links that are hidden in a run, this many are ranked. A given test is ranked whole.
_MOST_TESTED = 3000
_AGAINST_NEGATIVES = ("hits_at_10", "hits_at_20", "hits_at_50", "hits_at_100", "average_precision")


@dataclass(frozen=True)
class QueryContest:
    """In each run, every model trains on the same graphs and is tested on the same links."""

    graph: Graph
    models: Mapping[str, LinkModel]
    asked_metrics: Sequence[str]
    runs: int
    seed: int
    progress: Callable[[str], None] | None
    test: GivenLinks | None = None
    validation: GivenLinks | None = None

    def run(self, protocol: Protocol, settings: Mapping[str, Any]) -> RankEvaluation:
        rows, parts = list[tuple[Any, ...]](), list[tuple[Any, ...]]()
        shortlists = dict[str, int]()
        for run in range(self.runs):
            seed = derive_seed(self.seed, "run", run)
            tests, left_out = self._tests(protocol, generator(seed, "test"))
            test = tests["test"]
            usual = RANK_METRICS if test.is_ranked else _AGAINST_NEGATIVES
            metrics = list(dict.fromkeys([*(self.asked_metrics or usual), "auc", "mrr"]))
            for label, model in self.models.items():
                if self.progress is not None:
                    self.progress(f"{label}, run {run + 1} of {self.runs}")
                measured = None
                for scenario in ["ood"] * (protocol.train_on is not None or protocol.sample < 1) + [
                    "whole"
                ]:
                    if measured is None or model.is_trainable:
                        fitted = self._fitted(
                            model, protocol, tests, scenario, derive_seed(seed, label)
                        )
                        measured = {
                            part: own.measure(fitted, metrics) for part, own in tests.items()
                        }
                    found, ranks = measured["test"]
                    rows += [(run, scenario, label, *value) for value in found.items()]
                    parts += [
                        (run, scenario, label, *row) for row in breakdown_rows(tests, measured)
                    ]
                    if ranks is not None and ranks.shortlist is not None:
                        shortlists[label] = ranks.shortlist
            if run == 0:
                first, first_left_out = tests, left_out
        test = first["test"]
        sizes = {part: _sizes(own) for part, own in first.items()}
        negatives = "all nodes" if test.is_ranked else "given"
        is_fixed = self.test is not None or protocol.split != "random"
        return RankEvaluation(
            pd.DataFrame(rows, columns=RESULT_COLUMNS),
            {**settings, "negatives": negatives, "runs": self.runs, "seed": self.seed},
            {"whole": {"tests": {"whole": sizes.pop("test"), **sizes}}},
            [label for label, model in self.models.items() if model.is_trainable],
            Chance.among(len(test.links), len(test.negatives), 1 if is_fixed else self.runs),
            self.asked_metrics or [metric for metric in usual if test.is_ranked],
            parts,
            notes_on(test, first_left_out, shortlists),
        )

    def _tests(
        self, protocol: Protocol, rng: np.random.Generator
    ) -> tuple[dict[str, LinkTest], int]:
        """By part of the split. Also counts the given test links that the graph has already."""
        graph, nothing = self.graph, links_of(self.graph)[:0]
        if self.test is None:
            graph, hidden, _ = protocol.holdout.hide(graph, protocol.hidden_share, rng)
            given = {"test": GivenLinks(hidden[:_MOST_TESTED], nothing, 0)}
        else:
            given = {"test": self.test} | (
                {"validation": self.validation} if self.validation else {}
            )
            hidden = np.vstack([part.links for part in given.values()])
        tests, left_out = {}, 0
        for name, (links, negatives, unknown) in given.items():
            links = links[first_rows(graph, links)]
            if (is_known := are_known(graph, links)).all():
                raise InputError(
                    f"All {name} links are in the graph already. GRAPH is the part to train on."
                )
            left_out += int(is_known.sum()) * (name == "test")
            links = links[~is_known]
            if name == "test" and not isinstance(protocol.negatives, str):
                negatives = np.vstack([negatives, protocol.negatives])
            is_ranked, negatives = len(negatives) == 0, distinct_links(graph, negatives)
            if is_ranked:
                negatives = drawn_negatives(
                    graph, links, hidden, protocol.negatives != "uniform", rng
                )
            elif np.isin(keys_of(graph, negatives), keys_of(graph, links)).any():
                raise InputError(f"Some {name} links are among the negatives too. Take them out.")
            if len(negatives) == 0:
                raise TooSmallError("The graph has too few unlinked pairs to test on.")
            tests[name] = LinkTest(graph, links, hidden, negatives, is_ranked, unknown)
        return tests, left_out

    def _fitted(
        self,
        model: LinkModel,
        protocol: Protocol,
        tests: Mapping[str, LinkTest],
        scenario: str,
        seed: int,
    ) -> LinkModel:
        graph = tests["test"].graph
        if scenario == "whole" and graph.arcs is None and (own := tests.get("validation")):
            model = with_useful_attributes(copy.deepcopy(model), graph, seed)
            pool, rng = NegativePool(graph, [own.links, own.negatives]), generator(seed, "folds")
            folds, _ = training_tasks(graph, pool, protocol.holdout, rng)
            train(model, folds, LinkTask(graph, own.links, own.negatives), seed=seed)
            return model
        is_sample = scenario == "ood" and protocol.train_on is None and model.is_trainable
        fitting = Fitting(
            protocol.sample if is_sample else None, protocol.sampler, protocol.split, seed
        )
        return fitting.trained(model, graph if scenario == "whole" else protocol.train_on or graph)


def _sizes(test: LinkTest) -> dict[str, int]:
    sizes = {"nodes": test.graph.num_nodes, "observed_edges": len(links_of(test.graph))}
    return sizes | {"positives": len(test.links) + test.unknown, "negatives": len(test.negatives)}
