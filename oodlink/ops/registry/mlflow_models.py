"""oodlink's models as MLflow models, and back."""

import hashlib
import os
import shutil
import tempfile
from importlib import metadata
from pathlib import Path

import mlflow.artifacts
import mlflow.pyfunc
import pandas as pd
from filelock import FileLock
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from oodlink.graph import Graph
from oodlink.graph.links import links_of
from oodlink.io.readers.known_names import node_names
from oodlink.io.storage.graph_folders import save_graph_folder
from oodlink.models.saving import MODEL_FORMAT
from oodlink.ops.databases import without_password
from oodlink.ops.registry import oodlink_pyfunc
from oodlink.ops.registry.oodlink_pyfunc import SAVED_GRAPH, SAVED_MODEL
from oodlink.ops.registry.uris import artifact_location
from oodlink.ops.tracking.client import connection
from oodlink.ops.tracking.store import tracking_uri
from oodlink.serving import PARAMS
from oodlink.utils.errors import InputError
from oodlink.utils.files import home_folder, replacing
from oodlink.version import __version__

# oodlink itself is left out: it is not on PyPI, where that name could be anybody's.
_REQUIREMENTS = (
    "mlflow",
    "torch",
    "dgl",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "safetensors",
    "faiss-cpu",
)
_EXAMPLE_PAIRS = 3


def write_pyfunc(saved_model: Path, graph: Graph, folder: Path) -> None:
    """Make `folder`, which is new or empty, an MLflow model that scores pairs of `graph`."""
    manifest = MODEL_FORMAT.read(saved_model)
    names, links = node_names(graph), links_of(graph)[:_EXAMPLE_PAIRS]
    example = pd.DataFrame(
        {end: names.take(links[:, k]).to_pylist() for k, end in enumerate(["source", "target"])}
    )
    if graph.arcs is not None and graph.arcs.relations is not None:
        example.insert(1, "relation", list(map(graph.arcs.name_of, links[:, 2])))
    # Else MLflow copies the project files of whatever uv project the working folder holds.
    os.environ.setdefault("MLFLOW_UV_AUTO_DETECT", "false")
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=Path(oodlink_pyfunc.__file__).stem,
        code_paths=[oodlink_pyfunc.__file__],
        signature=_signature(list(example.columns)),
        input_example=example,
        pip_requirements=_pinned_requirements(),
        metadata={"oodlink": __version__, "model": manifest["model"]},
    )
    shutil.copytree(saved_model, folder / SAVED_MODEL)
    save_graph_folder(graph, folder / SAVED_GRAPH)


def fetch_model(uri: str) -> Path:
    """A local copy of the saved model behind `models:/...` or `runs:/...`. No code is fetched.

    Copies are filed under their content: an alias moves, and even a version's number comes back
    when a registered model is deleted and made again.
    """
    cache = home_folder() / "cache" / "fetched"
    cache.mkdir(parents=True, exist_ok=True)
    with connection(f"look up {uri}") as client, tempfile.TemporaryDirectory() as scratch:
        location = _saved_model_in(artifact_location(client, uri), uri)
        manifest = _download(f"{location}/{MODEL_FORMAT.manifest_name}", scratch)
        folder = cache / hashlib.sha256(manifest.read_bytes()).hexdigest()[:32]
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):
                fetched = _download(location, scratch)
                try:
                    files = MODEL_FORMAT.read(fetched)["files"]
                except InputError as error:
                    raise InputError(str(error).replace(str(fetched), uri)) from None
                with replacing(folder) as copy:
                    copy.mkdir()
                    for name in (MODEL_FORMAT.manifest_name, *files):
                        shutil.copyfile(fetched / name, copy / name)
    return folder


def _signature(columns: list[str]) -> ModelSignature:
    """With the param `top_k`, a row needs only its source."""
    inputs = [ColSpec("string", name, required=name == "source") for name in columns]
    outputs = [*(ColSpec("string", name) for name in columns), ColSpec("double", "score")]
    types = {bool: "boolean", int: "long", float: "double"}
    params = [ParamSpec(name, types[type(value)], value) for name, value in PARAMS.items()]
    return ModelSignature(Schema([*inputs]), Schema([*outputs]), ParamSchema(params))


def _pinned_requirements() -> list[str]:
    # PyPI has no local versions, such as torch's `+cpu`.
    return [
        f"{name}=={found.version.partition('+')[0]}"
        for name in _REQUIREMENTS
        for found in list(metadata.distributions(name=name))[:1]
    ]


def _saved_model_in(location: str, uri: str) -> str:
    """Experiments log a saved model as it is, and `retrain` logs it inside an MLflow model."""
    listed = mlflow.artifacts.list_artifacts(location, tracking_uri=tracking_uri())
    names = [Path(file.path).name for file in listed]
    if SAVED_MODEL in names:
        return f"{location}/{SAVED_MODEL}"
    if MODEL_FORMAT.manifest_name in names:
        return location
    if not names and uri.startswith("models:"):
        raise InputError(
            f"{uri} is registered, but its files are missing from {without_password(location)}. "
            "Restore them from a backup, or promote another version."
        )
    found = f"it holds {', '.join(names[:8])}" if names else "there are no files there"
    raise InputError(
        f"{uri} is not a model of oodlink's: {found}. Runs that trained a model keep it as "
        "runs:/ID/model."
    )


def _download(location: str, folder: str) -> Path:
    return Path(
        mlflow.artifacts.download_artifacts(location, dst_path=folder, tracking_uri=tracking_uri())
    )


def _is_whole(folder: Path) -> bool:
    try:
        MODEL_FORMAT.read(folder)
    except InputError:
        return False
    return True
