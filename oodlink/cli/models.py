"""From `--model` to a model that is ready to score."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oodlink.cli.printing import notice

if TYPE_CHECKING:
    from oodlink.graph import Graph
    from oodlink.prediction.predictor import LinkPredictor


def chosen_predictor(model: str, device: str | None, **fitting: Any) -> "LinkPredictor":
    """A saved model, or one that is yet to be fitted with the settings in `fitting`."""
    from oodlink.ops.model_choice import is_uri, predictor_for

    folder = model_folder(model)
    predictor = predictor_for(model, folder, device or "auto", **fitting)
    if hasattr(predictor, "model_"):
        notice(f"Using the model saved in {model if is_uri(model) else folder.absolute()}")
    return predictor


def model_folder(path_or_uri: str) -> Path:
    from oodlink.ops.model_choice import is_uri

    if not is_uri(path_or_uri):
        return Path(path_or_uri)
    from oodlink.ops.registry.mlflow_models import fetch_model

    return fetch_model(path_or_uri)


def fit_unless_saved(predictor: "LinkPredictor", graph: "Graph") -> None:
    from oodlink.ops.model_choice import fit_if_needed

    fit_if_needed(predictor, graph, fit_aloud)


def fit_aloud(predictor: "LinkPredictor", graph: "Graph") -> None:
    predictor.fit(graph)
    part, auc = predictor.trained_on_, predictor.history_.validation_auc
    was_replaced = predictor.model == "lookalike" and not predictor.model_.is_trainable
    links = f"{len(part.arcs.rows):,} links" if part.arcs else f"{part.num_edges:,} edges"
    if not (was_replaced or math.isnan(auc)):
        notice(
            f"Fitted {predictor.model} on {part.num_nodes:,} nodes and {links}. "
            f"Validation AUC: {auc:.3f}."
        )
