"""The results of an experiment's runs, from which its report is made."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from oodlink.experiments.model_configs import ModelConfig


class Outcome(NamedTuple):
    """The result of training and testing one model on one split.

    Attributes:
        histories: How each of `candidates` trained.
        chosen: The index of the candidate that was tested.
        metrics: Its values, by scenario and name.
        sizes: The `Split.sizes()` of its split.
    """

    run: int
    dataset: str
    candidates: Sequence[ModelConfig]
    histories: Sequence[Mapping[str, Any]]
    chosen: int
    metrics: Mapping[str, Mapping[str, float]]
    sizes: Mapping[str, Any]


class Result(NamedTuple):
    """The metrics of one model in one run, in an experiment with models of its own.

    Attributes:
        scenario: A graph's name, followed by `/` and a test's if the graph has several.
    """

    run: int
    scenario: str
    model: str
    metrics: Mapping[str, float]

    @property
    def graph(self) -> str:
        return self.scenario.partition("/")[0]


class Sweep(NamedTuple):
    """The convergence results of one untrained model on graphs of rising size.

    Attributes:
        gaps: The gaps to the continuous limit, by metric and graph size.
        differences: Samples of `f_i - f_j`, by size and kind of block pair.
        backends: The back end that did the graph work, for each size in turn.
    """

    run: int
    model: str
    gaps: Mapping[str, Mapping[int, float]]
    differences: Mapping[int, Mapping[str, list[float]]]
    backends: Sequence[str]


def best_on_validation(histories: Sequence[Mapping[str, Any]]) -> int:
    """The index of the lowest validation loss. Models without a loss are ranked by their AUC."""
    ranks = [(history["validation_loss"], -history["validation_auc"]) for history in histories]
    return ranks.index(min(ranks))
