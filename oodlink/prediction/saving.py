"""A `FittedModel` as a saved model, whose manifest holds its settings and its calibration."""

from pathlib import Path
from typing import Any

import numpy as np

from oodlink.data.holdouts.registry import holdout_named
from oodlink.learning.calibration.odds import OddsCurve
from oodlink.learning.fitting import Fitting
from oodlink.learning.training import TrainingSettings
from oodlink.models.runtime import Runtime
from oodlink.models.saving import MODEL_FORMAT, load_model, write_model
from oodlink.prediction.calibration import Calibration
from oodlink.prediction.fitted import FittedModel
from oodlink.utils.errors import InputError

_CURVE_ARRAYS = "knots", "log_odds", "unlinked_above"


def save_fitted(fitted: FittedModel, folder: Path) -> None:
    settings = _as_plain_values(fitted.fitting)
    if (training := settings.pop("training")) is not None:
        settings["training"] = _as_plain_values(training)
    stored = None
    if (calibration := fitted.calibration) is not None:
        curve = _plain(calibration.curve)
        stored = {"graph": calibration.graph, "split": calibration.holdout.name, **curve}
        if calibration.lines is not None:
            stored["lines"] = calibration.lines.tolist()
        if calibration.of_new_nodes is not None:
            stored["new_nodes"] = _plain(calibration.of_new_nodes)
    content = {"settings": settings, "learnt_from": fitted.learnt_from, "calibration": stored}
    write_model(fitted.model, folder, content | {"learnt_until": fitted.learnt_until})


def load_fitted(folder: Path, runtime: Runtime) -> FittedModel:
    """A model of format 1, or one that `save_model` wrote, has only its weights."""
    model = load_model(folder).use(runtime)
    content = MODEL_FORMAT.read(folder).get("fitted")
    if content is None:
        return FittedModel(model, Fitting())
    with MODEL_FORMAT.naming_faults(folder):
        calibration = (
            None if content["calibration"] is None else _calibration(content["calibration"])
        )
        settings, until = dict(content["settings"]), content.get("learnt_until")
        if "training" in settings:
            settings["training"] = TrainingSettings(**settings["training"])
        fitting = Fitting(**settings)
        return FittedModel(
            model, fitting, content["learnt_from"], calibration, until and float(until)
        )


def saved_horizon(folder: Path) -> str | None:
    """The one that a saved model forecasts. None for a model of missing links."""
    return load_fitted(folder, Runtime.choose("cpu")).fitting.horizon


def _as_plain_values(settings: object) -> dict[str, Any]:
    """A caller may have given NumPy's numbers, which JSON does not take."""
    return {name: np.asarray(value).item() for name, value in vars(settings).items()}


def _plain(curve: OddsCurve) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in vars(curve).items()}


def _curve(stored: dict[str, Any]) -> OddsCurve:
    arrays = np.array([stored[name] for name in _CURVE_ARRAYS], np.float64)
    knots, log_odds, unlinked_above = arrays
    is_rising = (np.diff(knots) > 0).all() and (np.diff(log_odds) >= 0).all()
    has_counts = len(knots) > 0 and unlinked_above.min() >= 0 and int(stored["links"]) > 0
    if not (np.isfinite(arrays).all() and is_rising and has_counts):
        raise InputError("its calibration is not a rising curve.")
    return OddsCurve(knots, log_odds, unlinked_above, int(stored["links"]), float(stored["loss"]))


def _calibration(stored: dict[str, Any]) -> Calibration:
    curve, of_new = _curve(stored), _curve(stored["new_nodes"]) if "new_nodes" in stored else None
    lines = np.array(stored["lines"], np.float64).reshape(-1, 2) if "lines" in stored else None
    if lines is not None and not (np.isfinite(lines).all() and (lines[:, 0] > 0).all()):
        raise InputError("its calibration of a relation is not a rising line.")
    return Calibration(str(stored["graph"]), holdout_named(stored["split"]), curve, lines, of_new)
