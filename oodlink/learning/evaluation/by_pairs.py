"""`evaluate` on an undirected graph: hidden edges against unlinked pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oodlink.data.holdouts.base import Holdout
from oodlink.data.protocols.own_graph import Protocol
from oodlink.data.splits import Split
from oodlink.graph import Graph
from oodlink.learning.attribute_choice import with_useful_attributes
from oodlink.learning.calibration.fine_tuning import fine_tune, suits_fine_tuning
from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.result import Evaluation
from oodlink.learning.measuring import measure
from oodlink.learning.statistics import RESULT_COLUMNS
from oodlink.learning.training import train
from oodlink.models.base import LinkModel, as_seen_by
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import derive_seed

METRICS = (
    "hits_at_10",
    "hits_at_20",
    "hits_at_50",
    "hits_at_100",
    "mrr",
    "auc",
    "average_precision",
    "mcc",
    "balanced_accuracy",
)


@dataclass(frozen=True)
class PairContest:
    """In each run, every model trains on the same splits and is tested on the same pairs."""

    graph: Graph
    models: dict[str, LinkModel]
    asked_metrics: list[str]
    runs: int
    seed: int
    progress: Callable[[str], None] | None

    def run(self, protocol: Protocol, settings: dict[str, Any]) -> Evaluation:
        metrics = list(dict.fromkeys([*(self.asked_metrics or METRICS), "auc", "mrr"]))
        rows: list[tuple[Any, ...]] = []
        for run in range(self.runs):
            run_seed = derive_seed(self.seed, "run", run)
            splits = protocol.splits(self.graph, run_seed)
            if run == 0:
                sizes = {name: part.sizes() for name, part in splits.items()}
                independent_runs = self.runs if protocol.split == "random" else 1
                chance = Chance.of(splits["whole"].tests["whole"], independent_runs)
            for label, model in self.models.items():
                if self.progress is not None:
                    self.progress(f"{label}, run {run + 1} of {self.runs}")
                own_seed = derive_seed(run_seed, "train", label)
                for part in splits.values():
                    trained_model = _trained(model, part, protocol.holdout, own_seed)
                    rows += [
                        (run, scenario, label, *found)
                        for scenario, task in part.tests.items()
                        for found in measure(trained_model, task, metrics).items()
                    ]
        results = pd.DataFrame(rows, columns=RESULT_COLUMNS)
        settings = settings | {"runs": self.runs, "seed": self.seed}
        trained = [label for label, model in self.models.items() if model.is_trainable]
        return Evaluation(results, settings, sizes, trained, chance, shown=self.asked_metrics)


def _trained(model: LinkModel, split: Split, holdout: Holdout, seed: int) -> LinkModel:
    """For a test among near misses, `lookalike` is also fine-tuned, as `fit` would do it.

    Fine-tuning is given the observed graph and nothing of the test. The test's links and its near
    misses are both unlinked pairs there. Sparing them would take most hard pairs out of its sample.
    """
    model = with_useful_attributes(model, split.validation.graph, seed)
    train(model, split.train, split.validation, seed=seed)
    own_test, *_ = split.tests.values()
    if own_test.rivals is None or not suits_fine_tuning(model, own_test.graph):
        return model
    assert isinstance(model, Lookalike)
    return fine_tune(model, as_seen_by(model, own_test.graph), holdout, seed, None)[0]
