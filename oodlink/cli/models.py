"""From `--model` to a model that is ready to score."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oodlink.cli.printing import notice, working
from oodlink.errors import InputError

if TYPE_CHECKING:
    from oodlink.graph import Graph
    from oodlink.models.base import LinkModel
    from oodlink.predictor import LinkPredictor

_URI_SCHEMES = ("models:", "runs:")


def chosen_predictor(model: str, device: str, **fitting: Any) -> "LinkPredictor":
    """A saved model, or one that is yet to be fitted with the settings in `fitting`."""
    from oodlink.models.registry import MODELS
    from oodlink.predictor import LinkPredictor
    from oodlink.storage.models import MODEL_FORMAT

    is_uri, folder = model.startswith(_URI_SCHEMES), model_folder(model)
    looks_like_a_path = folder.exists() or (
        "/" in model and ":" not in model and folder.suffix != ".py"
    )
    if not (folder / MODEL_FORMAT.manifest_name).exists() and (
        model in MODELS or not looks_like_a_path
    ):
        return LinkPredictor(model, device=device, **fitting)
    if fitting["sample"] is not None:
        raise InputError("--sample is for a model that is fitted on the spot, not a saved one.")
    predictor = LinkPredictor.load(folder, device=device).set_params(seed=fitting["seed"])
    notice(f"Using the model saved in {model if is_uri else folder.absolute()}")
    return predictor


def model_folder(path_or_uri: str) -> Path:
    if not path_or_uri.startswith(_URI_SCHEMES):
        return Path(path_or_uri)
    from tasks.mlflow_models import fetch_model

    return fetch_model(path_or_uri)


def fitted_model(predictor: "LinkPredictor", graph: "Graph") -> "LinkModel":
    """Fit the predictor, unless it is saved or has nothing to learn."""
    from oodlink.models.registry import model_for_own_graph
    from oodlink.runtime import Runtime

    if not hasattr(predictor, "model_"):
        if (model := model_for_own_graph(predictor.model)).is_trainable:
            fit_aloud(predictor, graph)
        else:
            predictor.model_ = model.use(Runtime.choose(predictor.device))
    return predictor.model_


def fit_aloud(predictor: "LinkPredictor", graph: "Graph") -> None:
    with working(f"Fitting {predictor.model}"):
        predictor.fit(graph)
    part, auc = predictor.trained_on_, predictor.history_.validation_auc
    was_replaced = predictor.model == "lookalike" and not predictor.model_.is_trainable
    if not (was_replaced or math.isnan(auc)):
        notice(
            f"Fitted {predictor.model} on {part.num_nodes:,} nodes and {part.num_edges:,} edges. "
            f"Validation AUC: {auc:.3f}."
        )
