"""A `FittedModel` for a forecast: trained and calibrated on the windows before one cut."""

import copy
from dataclasses import replace

import numpy as np

from oodlink.data.holdouts.registry import BY_TIME
from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.graph.hashes import graph_hash
from oodlink.learning.attribute_choice import with_useful_attributes
from oodlink.learning.calibration.odds import OddsCurve
from oodlink.learning.fitting import Fitting, Training
from oodlink.learning.training.on_windows import Labelled, WindowExamples
from oodlink.models.base import LinkModel, checked
from oodlink.models.lookalike.model import Lookalike, with_blocks_for
from oodlink.models.registry import model_name
from oodlink.prediction.calibration import Calibration
from oodlink.prediction.fitted import FittedModel
from oodlink.utils.progress import Progress


def fit_forecast(
    model: LinkModel, graph: Graph, fitting: Fitting, progress: Progress
) -> tuple[FittedModel, Training]:
    """For the window after the graph's last event."""
    windows = Windows.of(graph, fitting.horizon)
    with progress(f"Training {model_name(type(model))}", None):
        return fit_at(
            model, fitting, WindowExamples(windows, fitting.seed), 0, windows.cut(0).graph
        )


def calibrate_forecast(fitted: FittedModel, graph: Graph, progress: Progress) -> FittedModel:
    examples = WindowExamples(Windows.of(graph, fitted.fitting.horizon), fitted.fitting.seed)
    with progress("Calibrating", None):
        return calibrated_at(fitted, examples, 0, graph)


def fit_at(
    model: LinkModel, fitting: Fitting, examples: WindowExamples, k: int, graph: Graph
) -> tuple[FittedModel, Training]:
    """Train a copy of `model` on what was known at cut k, which is `graph`."""
    model = with_blocks_for(copy.deepcopy(model), graph)
    if k == 0 or model._attribute_use is None:
        # Backtests keep the columns of the forecast, and so share the pairs that it described.
        model = with_useful_attributes(model, graph, fitting.seed)
    part = examples.of_sample(fitting.sample, fitting.sampler, k)
    history, found = part.train(model, k)
    until = examples.windows.time_of(k) if model.is_trainable else None
    fitted = FittedModel(model, fitting, graph_hash(graph), learnt_until=until)
    if found is None or part is not examples:
        found = examples.scored(model, k)
    trained_on = graph if part is examples else part.windows.cut(k).graph
    return _calibrated(fitted, found, graph), Training(trained_on, history)


def ready_at(fitted: FittedModel, examples: WindowExamples, k: int, graph: Graph) -> FittedModel:
    """With its own weights if they know nothing after cut k, or else with new ones."""
    if must_be_trained(fitted, examples.windows.time_of(k)):
        return fit_at(fitted.model, fitted.fitting, examples, k, graph)[0]
    return calibrated_at(fitted, examples, k, graph)


def must_be_trained(fitted: FittedModel, time: float) -> bool:
    until = fitted.learnt_until
    return fitted.model.is_trainable and (until is None or until > time)


def calibrated_at(
    fitted: FittedModel, examples: WindowExamples, k: int, graph: Graph
) -> FittedModel:
    if fitted.is_calibrated_on(graph):
        return fitted
    return _calibrated(fitted, examples.scored(fitted.model, k), graph)


def _calibrated(fitted: FittedModel, found: Labelled, graph: Graph) -> FittedModel:
    links, are_logits = int(np.sum(found.is_link)), isinstance(fitted.model, Lookalike)
    curve = OddsCurve.fit(checked(found.scores), found.is_link, found.weights, links, are_logits)
    return replace(fitted, calibration=Calibration(graph_hash(graph), BY_TIME, curve))
