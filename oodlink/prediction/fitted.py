"""`FittedModel`: the one object that is saved, gated, served and predicted with."""

import copy
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oodlink.data.counts import what_training_lacks
from oodlink.data.holdouts.base import Holdout, IsReserved, TooSmallError
from oodlink.data.holdouts.registry import usable_or_random
from oodlink.data.holdouts.whole_nodes import new_nodes, without_new_nodes
from oodlink.features.weights import WeightsBlock
from oodlink.graph import Graph, window_of
from oodlink.graph.hashes import graph_hash
from oodlink.graph.links import canonical, links_within
from oodlink.learning.attribute_choice import useful_columns, with_useful_attributes
from oodlink.learning.calibration.fine_tuning import fine_tune, suits_fine_tuning
from oodlink.learning.fitting import Fitting, Training
from oodlink.learning.training.members import has_members
from oodlink.learning.training.on_new_nodes import (
    NewNodeScores,
    scores_of_new_nodes,
    train_for_new_nodes,
)
from oodlink.models.attribute_use import columns_of, named, weights_in
from oodlink.models.base import LinkModel, as_seen_by, checked, require_memory
from oodlink.models.lookalike.model import Lookalike, with_blocks_for
from oodlink.models.registry import model_for_own_graph, model_name
from oodlink.models.runtime import Runtime
from oodlink.prediction.calibration import (
    Calibration,
    calibrate,
    new_node_curve,
)
from oodlink.prediction.directed_scope import DirectedScope
from oodlink.prediction.relation_lines import on_lines
from oodlink.prediction.scope import Scope
from oodlink.utils.errors import OodlinkWarning
from oodlink.utils.progress import Progress, quietly

_FEW_EDGES_WITH_ATTRIBUTES = 100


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
            graph, seed, scores = as_seen_by(self.model, graph), self.fitting.seed, None
            linked, _ = without_new_nodes(graph)
            calibration = calibrate(self.model, linked, holdout, seed)
            if linked is not graph or hasattr(self.model, "for_new_nodes"):
                with suppress(TooSmallError):
                    scores = scores_of_new_nodes(self.model, linked, seed)
        return self._with(calibration, graph, scores)

    def _with(self, calibration: Calibration, graph: Graph, scores: NewNodeScores | None) -> Self:
        """`calibration` is of `graph` without its new nodes, and `scores` are of hidden nodes."""
        curve = scores and new_node_curve(self.model, scores)
        whole = replace(calibration, graph=graph_hash(graph), of_new_nodes=curve)
        return replace(self, calibration=whole)

    def holdout_for(self, graph: Graph) -> Holdout:
        """The one that the model was fitted with, if the graph allows it."""
        return usable_or_random(self.fitting.holdout, graph)

    def probabilities(
        self, scores: np.ndarray, missing: float = 0.1, of_new_nodes: bool = False
    ) -> np.ndarray:
        """In the graph that the model is calibrated on. A forecast assumes nothing `missing`.

        A new node is taken to lack all of its links.
        """
        assert self.calibration is not None
        if of_new_nodes and self.calibration.of_new_nodes is not None:
            return self.calibration.of_new_nodes.chances(scores)
        if self.fitting.horizon is not None:
            return self.calibration.curve.chances(scores)
        return self.calibration.curve.probabilities(scores, missing)

    def probabilities_of(self, links: np.ndarray, graph: Graph, missing: float) -> np.ndarray:
        return self.probabilities_from(
            self.scores(graph, canonical(graph, links)), links, graph, missing
        )

    def probabilities_from(
        self, scores: np.ndarray, links: np.ndarray, graph: Graph, missing: float
    ) -> np.ndarray:
        assert self.calibration is not None
        stated = self.probabilities(on_lines(scores, links, self.calibration.lines), missing)
        is_new = new_nodes(as_seen_by(self.model, graph))[links[:, :2]].any(axis=1)
        return np.where(is_new, self.probabilities(scores, missing, of_new_nodes=True), stated)

    def ranking(self, scope: Scope) -> Scope:
        """With it, a search ranks rows of different relations by their probabilities."""
        lines = None if self.calibration is None or scope.of_new_nodes else self.calibration.lines
        return replace(scope, lines=lines) if isinstance(scope, DirectedScope) else scope

    def warn_of_unused(self, graph: Graph) -> None:
        blocks = getattr(self.model, "blocks", ())
        unused = ["direction and relations"] * (
            graph.arcs is not None and not self.model._reads_relations
        )
        unused += ["weights"] * (graph.weights is not None and WeightsBlock.name not in blocks)
        use = self.model._attribute_use
        if use is not None and (others := [name for name in columns_of(graph) if name not in use]):
            message = (
                f"The model was trained without the attributes {named(others)}, and ignores them."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=4)
        unused += ["attributes"] * bool(
            use is None and columns_of(graph) and not self.model._reads_any_attributes
        )
        if unused and not window_of(graph):
            message = (
                f"This {self.name} model does not use the graph's {' or '.join(unused)}. A "
                "lookalike that is fitted to such a graph does."
            )
            warnings.warn(message, OodlinkWarning, stacklevel=4)

    def can_be_refitted_to(self, graph: Graph) -> bool:
        return self.model.is_trainable and self.learnt_from == graph_hash(graph)

    def refitted(self, observed: Graph, for_new_nodes: bool = True) -> "FittedModel":
        """A model that is fitted in the same way, but has seen only `observed`."""
        # Warnings would describe a graph that the user has never seen.
        with warnings.catch_warnings(action="ignore", category=OodlinkWarning):
            return fit_model(
                copy.deepcopy(self.model), observed, self.fitting, for_new_nodes=for_new_nodes
            )[0]


def new_model_for(model: str | LinkModel, graph: Graph, runtime: Runtime, seed: int) -> LinkModel:
    """The model to fit. Under its name, `lookalike` gives way to `pretrained` on a tiny graph."""
    if (
        model == "lookalike"
        and (lack := what_training_lacks(graph))
        and not _gains_from_attributes(graph, seed)
    ):
        message = f"{lack} to learn from, so the pretrained model is used."
        warnings.warn(message, OodlinkWarning, stacklevel=3)
        model = "pretrained"
    return with_blocks_for(model_for_own_graph(model), graph).use(runtime)


def _gains_from_attributes(graph: Graph, seed: int) -> bool:
    """On a tiny graph, useful attributes are worth more than pretraining, which knows none."""
    can_train = columns_of(graph) and not what_training_lacks(graph, _FEW_EDGES_WITH_ATTRIBUTES)
    return bool(can_train and weights_in(useful_columns(graph, seed)))


def fit_model(
    model: LinkModel,
    graph: Graph,
    fitting: Fitting,
    progress: Progress = quietly,
    held_out: np.ndarray | None = None,
    is_reserved: IsReserved | None = None,
    for_new_nodes: bool = True,
) -> tuple[FittedModel, Training]:
    """Train `model` on the graph or its sample, and fine-tune it on the whole graph.

    Args:
        held_out: Links that were taken out of `graph` for a test. Training never draws them.
        is_reserved: Tells the pairs that fine-tuning must leave for that test.
        for_new_nodes: False saves the work for them, if the model will meet none.
    """
    with progress(f"Training {model_name(type(model))}", None):
        model = with_useful_attributes(model, graph, fitting.seed)
        linked, nodes = without_new_nodes(graph := as_seen_by(model, graph))
        held_out = None if held_out is None else links_within(graph, nodes, held_out)
        will_be_tuned = suits_fine_tuning(model, linked)
        training = fitting.train(model, linked, held_out, is_reserved, will_be_tuned)
    training = training._replace(negatives=nodes[training.negatives].astype(np.int32))
    fitted, calibration, scores = FittedModel(model, fitting, graph_hash(graph)), None, None
    if not has_members(model):
        return fitted, training
    assert isinstance(model, Lookalike)
    if will_be_tuned:
        require_memory(model, graph, training=False)
        with progress("Fine-tuning and calibrating", None):
            holdout = fitted.holdout_for(linked)
            model, curve = fine_tune(model, linked, holdout, fitting.seed, is_reserved)
            calibration = Calibration(graph_hash(linked), holdout, curve)
    if model._takes_attributes and for_new_nodes:
        with progress("Training for new nodes", None), suppress(TooSmallError):
            scores = train_for_new_nodes(model, linked, fitting.seed, is_reserved)
    elif calibration is not None and linked is not graph:
        with progress("Calibrating for new nodes", None), suppress(TooSmallError):
            scores = scores_of_new_nodes(model, linked, fitting.seed)
    fitted = replace(fitted, model=model)
    return fitted if calibration is None else fitted._with(calibration, graph, scores), training
