"""From what a user calls a model to a predictor, for commands and flows alike."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from oodlink.graph import Graph
from oodlink.models.lookalike.model import with_blocks_for
from oodlink.models.registry import MODELS, model_for_own_graph
from oodlink.models.runtime import Runtime
from oodlink.models.saving import MODEL_FORMAT
from oodlink.prediction.predictor import LinkPredictor
from oodlink.utils.errors import InputError


def is_uri(model: str) -> bool:
    return model.startswith(("models:", "runs:"))


def predictor_for(model: str, folder: Path, device: str, **fitting: Any) -> LinkPredictor:
    """A saved model, or one that is yet to be fitted with the settings in `fitting`.

    `folder` is where `model` lies if it is a path, or was fetched to if it is a URI.
    """
    looks_like_a_path = folder.exists() or (
        "/" in model and ":" not in model and folder.suffix != ".py"
    )
    if not (folder / MODEL_FORMAT.manifest_name).exists() and (
        model in MODELS or not looks_like_a_path
    ):
        return LinkPredictor(model, device=device, **fitting)
    if fitting.get("sample") is not None:
        raise InputError("--sample is for a model that is fitted on the spot, not a saved one.")
    saved = LinkPredictor.load(folder, device=device)
    # 0 is the default of --seed, which must not replace the seed that was saved.
    return saved.set_params(seed=fitting["seed"] or saved.seed)


def fit_if_needed(
    predictor: LinkPredictor,
    graph: Graph,
    fit: Callable[[LinkPredictor, Graph], object] = LinkPredictor.fit,
) -> None:
    """Fit the predictor, unless it is saved or has nothing to learn."""
    if not hasattr(predictor, "model_"):
        if (model := model_for_own_graph(predictor.model)).is_trainable:
            fit(predictor, graph)
        else:
            predictor.model_ = with_blocks_for(model, graph).use(Runtime.choose(predictor.device))
