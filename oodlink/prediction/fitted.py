"""`FittedModel`: the one object that is saved, gated, served and predicted with."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oodlink.data.holdouts.base import Holdout, IsReserved
from oodlink.data.holdouts.registry import usable_or_random
from oodlink.data.inspection import count_unlinked, what_training_lacks
from oodlink.features.weights import WeightsBlock
from oodlink.graph import Graph, window_of
from oodlink.graph.hashes import graph_hash
from oodlink.graph.links import canonical
from oodlink.learning.fitting import Fitting, Training
from oodlink.learning.training.members import has_members
from oodlink.models.base import LinkModel, require_memory
from oodlink.models.lookalike.model import Lookalike, with_blocks_for
from oodlink.models.registry import model_for_own_graph, model_name
from oodlink.models.runtime import Runtime
from oodlink.prediction.calibration import LEAST_TO_TUNE, Calibration, calibrate, tune_and_calibrate
from oodlink.prediction.directed_scope import DirectedScope
from oodlink.prediction.relation_lines import on_lines
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import checked
from oodlink.utils.errors import OodlinkWarning
from oodlink.utils.progress import Progress, quietly


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Weights with any fine-tuning, how they were fitted, and their calibration.

    The weights never change again, so the model ranks a graph's pairs in one order wherever it is
    used. Only the curve from scores to probabilities is fitted anew for another graph.

    Attributes:
        learnt_from: The `graph_hash` of the graph that `fitting` was applied to, if that is known.
        calibration: None until a probability is needed, unless fine-tuning gave one.
        learnt_until: If the weights were trained for a forecast, the last time that they know.
    """

    model: LinkModel
    fitting: Fitting
    learnt_from: str | None = None
    calibration: Calibration | None = None
    learnt_until: float | None = None

    @property
    def name(self) -> str:
        return model_name(type(self.model))

    def scores(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        require_memory(self.model, graph, training=False)
        return checked(self.model.score(graph, pairs))

    def is_calibrated_on(self, graph: Graph) -> bool:
        return self.calibration is not None and self.calibration.graph == graph_hash(graph)

    def calibrated_on(self, graph: Graph, progress: Progress = quietly) -> Self:
        if self.is_calibrated_on(graph):
            return self
        require_memory(self.model, graph, training=False)
        if (holdout := self.holdout_for(graph)) is not self.fitting.holdout:
            message = (
                f"The model was fitted with --split {self.fitting.split}, which this graph does "
                "not allow, so its probabilities here are about links that are missing at random."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=1)
        with progress("Calibrating" + " again, for this graph" * bool(self.calibration), None):
            calibration = calibrate(self.model, graph, holdout, self.fitting.seed)
        return replace(self, calibration=calibration)

    def holdout_for(self, graph: Graph) -> Holdout:
        """The one that the model was fitted with, if the graph allows it."""
        return usable_or_random(self.fitting.holdout, graph)

    def probabilities(self, scores: np.ndarray, missing: float = 0.1) -> np.ndarray:
        """In the graph that the model is calibrated on. A forecast assumes nothing `missing`."""
        assert self.calibration is not None
        if self.fitting.horizon is not None:
            return self.calibration.curve.chances(scores)
        return self.calibration.curve.probabilities(scores, missing)

    def probabilities_of(self, links: np.ndarray, graph: Graph, missing: float) -> np.ndarray:
        assert self.calibration is not None
        scores = self.scores(graph, canonical(graph, links))
        return self.probabilities(on_lines(scores, links, self.calibration.lines), missing)

    def ranking(self, scope: Scope) -> Scope:
        """With it, a search ranks rows of different relations by their probabilities."""
        lines = None if self.calibration is None else self.calibration.lines
        return replace(scope, lines=lines) if isinstance(scope, DirectedScope) else scope

    def warn_of_unused(self, graph: Graph) -> None:
        blocks = getattr(self.model, "blocks", ())
        unused = ["direction and relations"] * (
            graph.arcs is not None and not self.model._reads_relations
        )
        unused += ["weights"] * (graph.weights is not None and WeightsBlock.name not in blocks)
        if unused and not window_of(graph):
            message = (
                f"This {self.name} model does not use the graph's {' or '.join(unused)}. A "
                "lookalike that is fitted to such a graph does."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=4)

    def can_be_refitted_to(self, graph: Graph) -> bool:
        return self.model.is_trainable and self.learnt_from == graph_hash(graph)

    def refitted(self, observed: Graph) -> "FittedModel":
        """A model that is fitted in the same way, but has seen only `observed`."""
        # Warnings would describe a graph that the user has never seen.
        with warnings.catch_warnings(action="ignore", category=OodlinkWarning):
            return fit_model(copy.deepcopy(self.model), observed, self.fitting)[0]


def new_model_for(model: str | LinkModel, graph: Graph, runtime: Runtime) -> LinkModel:
    """The model to fit. Under its name, `lookalike` gives way to `pretrained` on a tiny graph."""
    if model == "lookalike" and (lack := what_training_lacks(graph)):
        message = f"{lack} to learn from, so the pretrained model is used."
        warnings.warn(message, OodlinkWarning, stacklevel=3)
        model = "pretrained"
    return with_blocks_for(model_for_own_graph(model), graph).use(runtime)


def fit_model(
    model: LinkModel,
    graph: Graph,
    fitting: Fitting,
    progress: Progress = quietly,
    held_out: np.ndarray | None = None,
    is_reserved: IsReserved | None = None,
) -> tuple[FittedModel, Training]:
    """Train `model` in place on the graph or its sample, and fine-tune a copy on the whole graph.

    Args:
        held_out: Links that were taken out of `graph` for a test. Training never draws them.
        is_reserved: Tells the pairs that fine-tuning must leave for that test.
    """
    with progress(f"Training {model_name(type(model))}", None):
        training = fitting.train(model, graph, held_out, is_reserved)
    fitted = FittedModel(model, fitting, graph_hash(graph))
    # Training on a directed graph meets the hard rivals already.
    can_be_tuned = has_members(model) and graph.arcs is None
    if can_be_tuned and min(graph.num_edges, count_unlinked(graph)) >= LEAST_TO_TUNE:
        assert isinstance(model, Lookalike)
        require_memory(model, graph, training=False)
        with progress("Fine-tuning and calibrating", None):
            holdout = fitted.holdout_for(graph)
            tuned, calibration = tune_and_calibrate(
                model, graph, holdout, fitting.seed, is_reserved
            )
        fitted = replace(fitted, model=tuned, calibration=calibration)
    return fitted, training
