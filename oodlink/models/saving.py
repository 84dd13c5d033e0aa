"""A saved model: settings in `model.json`, and weights in `weights.safetensors`."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from oodlink.features.registry import BLOCKS
from oodlink.io.storage.manifest import Format
from oodlink.models.attribute_use import use_from
from oodlink.models.base import LinkModel
from oodlink.models.load_limits import TensorBudget, require_few_parts
from oodlink.models.lookalike.model import Lookalike
from oodlink.models.registry import BUILT_IN, model_name
from oodlink.utils.errors import InputError
from oodlink.version import __version__

MODEL_FORMAT = Format("model", version=3)
_WEIGHTS = "weights.safetensors"


def save_model(model: LinkModel, folder: str | PathLike[str]) -> None:
    """Write `model` to `folder`, which must be new, empty or an earlier saved model."""
    write_model(model, Path(folder))


def write_model(model: LinkModel, folder: Path, fitted: dict[str, Any] | None = None) -> None:
    """`fitted` is what a `FittedModel` has besides its weights."""
    use = model._attribute_use
    content = {
        "model": model_name(type(model)),
        "options": model.options if _is_plain(model.options) else None,
        "threshold": model.threshold,
        "blocks": list(model.blocks) if isinstance(model, Lookalike) else [],
        "attributes": use and [[name, *column] for name, column in use.items()],
        "fitted": fitted,
        "written_by": f"oodlink {__version__}",
    }
    weights = {name: value.cpu().contiguous().clone() for name, value in model.state_dict().items()}
    with MODEL_FORMAT.writing(folder, content) as scratch:
        (scratch / _WEIGHTS).write_bytes(safetensors.torch.save(weights))


def load_model(folder: str | PathLike[str], into: LinkModel | None = None) -> LinkModel:
    """Read a saved model. No code is ever run from the folder.

    Args:
        into: A model built like the saved one, to receive its weights. Needed for a class that is
            not built in, or one whose arguments were not plain data.
    """
    folder = Path(folder)
    manifest = MODEL_FORMAT.read(folder, _WEIGHTS)
    with MODEL_FORMAT.naming_faults(folder):
        name, options = str(manifest["model"]), manifest["options"]
        threshold = float(manifest["threshold"])
        use = use_from(manifest.get("attributes"))
        # Format 1 lists none, and a `lookalike` then has its default, `structure/1`.
        unknown = [block for block in manifest.get("blocks", ()) if block not in BLOCKS]
    if unknown:
        raise InputError(
            f"The model in {folder} uses the feature block {unknown[0]!r}, which this version of "
            "oodlink does not have. Upgrade oodlink."
        )
    # Only this table is asked: `find_model` would import whatever the name points to.
    if into is None and (name not in BUILT_IN or options is None):
        raise InputError(
            f"{folder} holds a model of kind {name!r}, which oodlink cannot build from settings "
            "alone. Build it in Python, and call load_model(folder, into=model)."
        )
    if into is not None and model_name(type(into)) != name:
        raise InputError(f"{folder} holds a {name!r} model, not a {model_name(type(into))!r} one.")
    with MODEL_FORMAT.naming_faults(folder):
        weights = safetensors.torch.load((folder / _WEIGHTS).read_bytes())
        with TensorBudget(weights):
            if into is None:
                require_few_parts(options)
                into = BUILT_IN[name](**options)
            _fill(into, weights)
    into.threshold, into._attribute_use = threshold, use
    return into.eval()


def _fill(model: LinkModel, weights: dict[str, Tensor]) -> None:
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"its weights do not fit the model ({error})") from error


def _is_plain(options: dict[str, Any]) -> bool:
    try:
        json.dumps(options)
    except TypeError:
        return False
    return True
