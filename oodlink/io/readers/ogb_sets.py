"""OGB's link data sets: reading their files, and their training edges.

OGB's own loader is not used to read them: it writes into the data folder, prompts, and unpickles.
"""

import codecs
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.graph.pairs import as_pairs
from oodlink.io.readers.cells import counting_names
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.arrays import load_arrays
from oodlink.io.readers.ogb_downloads import find_set
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.size_limits import require_node_count
from oodlink.utils.errors import InputError, require_known

_EDGES, _NODE_COUNT = "raw/edge.csv.gz", "raw/num-node-list.csv.gz"
_YEARS, _WEIGHTS = "raw/edge_year.csv.gz", "raw/edge_weight.csv.gz"
_ARRAYS, _TRAINING_SPLIT = "raw/data.npz", "split/spatial/train.pt"
_TRAINING_FILES = {
    "ogbl-ddi": (_EDGES, _NODE_COUNT),
    "ogbl-collab": (_EDGES, _NODE_COUNT, _YEARS, _WEIGHTS),
    "ogbl-ppa": (_EDGES, _NODE_COUNT),
    "ogbl-vessel": (_ARRAYS, _TRAINING_SPLIT),
}
_DIRECTED_OR_TYPED = ("ogbl-citation2", "ogbl-wikikg2", "ogbl-biokg")


def is_ogb_name(source: object) -> bool:
    """Whether `source` names an OGB data set, such as `ogbl-ddi`, and no file has that name."""
    is_named = isinstance(source, str | Path) and re.fullmatch(r"ogb[lng]-\w+", str(source))
    return bool(is_named) and not Path(str(source)).is_file()


def training_files(name: str) -> dict[str, Path]:
    if name in _DIRECTED_OR_TYPED:
        raise InputError(
            "its links are directed or typed, and only undirected sets can be read by name. "
            f"Choose from: {', '.join(_TRAINING_FILES)}."
        )
    require_known("OGB link data set", name, _TRAINING_FILES)
    folder = find_set(name, _TRAINING_FILES[name])
    return {file: folder / file for file in _TRAINING_FILES[name]}


def read_ogb(name: str, report: ReadReport) -> EdgeList:
    files = training_files(name)
    if _ARRAYS in files:
        with _naming_damage(files[_ARRAYS]), files[_ARRAYS].open("rb") as stream:
            count = int(load_arrays(stream)["num_nodes_list"][0])
        (pairs,) = read_split(files[_TRAINING_SPLIT], "edge")
    else:
        pairs, count = read_integers(files[_EDGES]), int(read_integers(files[_NODE_COUNT])[0, 0])
    require_node_count(count)
    weights, times = (
        read_integers(files[file])[:, 0] if file in files else None for file in (_WEIGHTS, _YEARS)
    )
    report.time_column = None if times is None else "OGB's edge_year"
    report.time_range = None if times is None else (str(times.min()), str(times.max()))
    report.notes.append("These are OGB's training edges, with its node numbers as names.")
    return EdgeList(counting_names(count), as_pairs(pairs, count, "Its edges"), weights, times)


def read_integers(path: Path) -> np.ndarray:
    from pyarrow import csv

    with _naming_damage(path):
        table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True))
        return np.column_stack([column.cast("int64").to_numpy() for column in table.columns])


def read_split(path: Path, *keys: str) -> tuple[np.ndarray, ...]:
    import torch

    with _naming_damage(path):
        if tarfile.is_tarfile(path):
            # Before 2.6, torch unpickles its oldest format in full, whatever it is told.
            raise ValueError("OGB has no file in this format")
        torch.serialization.add_safe_globals(_numpy_array_types())
        arrays = torch.load(path, weights_only=True)
        return tuple(np.asarray(arrays[key]) for key in keys)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise InputError(
            f"{path} is damaged or is not OGB's file ({type(error).__name__}). Restore it, or "
            "remove the data set's folder to have it downloaded again."
        ) from error


def _numpy_array_types() -> list[Any]:
    allowed: list[Any] = [np.ndarray, np.dtype, type(np.dtype(np.int64)), codecs.encode]
    # A pickle names the array constructor by the module that held it when it was written, and
    # torch before 2.6 can allow a function only under its own name.
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):

        def _reconstruct(kind: Any, shape: Any, dtype: Any) -> np.ndarray:
            return np.ndarray(shape, dtype)

        _reconstruct.__module__, _reconstruct.__qualname__ = module, "_reconstruct"
        allowed.append(_reconstruct)
    return allowed
