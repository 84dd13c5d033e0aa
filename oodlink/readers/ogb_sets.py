"""OGB's link data sets: finding them on disk, downloading them, and reading their training edges.

OGB's own loader is not used to read them: it writes into the data folder, prompts, and unpickles.
"""

import codecs
import io
import os
import re
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.errors import InputError, require_known
from oodlink.files import data_folder, home_folder
from oodlink.pairs import as_pairs
from oodlink.readers.cells import counting_names
from oodlink.readers.edge_list import EdgeList
from oodlink.readers.report import ReadReport
from oodlink.readers.size_limits import require_node_count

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
_DOWNLOAD_TIMEOUT_SECONDS = 30


def is_ogb_name(source: object) -> bool:
    """A file of the same name comes first."""
    is_named = isinstance(source, str | Path) and re.fullmatch(r"ogb[lng]-\w+", str(source))
    return bool(is_named) and not Path(str(source)).is_file()


def training_files(name: str) -> dict[str, Path]:
    if name in _DIRECTED_OR_TYPED:
        raise InputError(
            "its links are directed or typed, and oodlink predicts undirected links of one type. "
            f"Choose from: {', '.join(_TRAINING_FILES)}."
        )
    require_known("OGB link data set", name, _TRAINING_FILES)
    folder = find_set(name, _TRAINING_FILES[name], archive_source)
    return {file: folder / file for file in _TRAINING_FILES[name]}


def read_ogb(name: str, report: ReadReport) -> EdgeList:
    files = training_files(name)
    if _ARRAYS in files:
        with naming_damage(files[_ARRAYS]):
            count = int(np.load(files[_ARRAYS])["num_nodes_list"][0])
        (pairs,) = read_split(files[_TRAINING_SPLIT], "edge")
    else:
        pairs, count = read_integers(files[_EDGES]), int(read_integers(files[_NODE_COUNT])[0, 0])
    require_node_count(count)
    weights, times = (
        read_integers(files[file])[:, 0] if file in files else None for file in (_WEIGHTS, _YEARS)
    )
    report.time_column = None if times is None else "OGB's edge_year"
    report.notes.append("These are OGB's training edges, with its node numbers as names.")
    return EdgeList(counting_names(count), as_pairs(pairs, count, "Its edges"), weights, times)


def find_set(name: str, files: Sequence[str], source: Callable[[str], tuple[str, str]]) -> Path:
    """The folder that holds a data set, which is downloaded from `source(name)` if need be."""
    # OODLINK_DATA may be read-only, and then the download goes under OODLINK_HOME.
    places = [parent / name.replace("-", "_") for parent in (data_folder(), home_folder() / "data")]
    for folder in places:
        if folder.is_dir():
            if missing := [file for file in files if not (folder / file).is_file()]:
                raise InputError(
                    f"{folder} lacks {', '.join(missing)}. Restore the files, or remove the folder "
                    f"to have {name} downloaded again."
                )
            return folder
    folder = places[0] if os.access(places[0].parent, os.W_OK) else places[1]
    _download(name, *source(name), folder)
    return folder


def read_integers(path: Path) -> np.ndarray:
    from pyarrow import csv

    with naming_damage(path):
        table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True))
        return np.column_stack([column.cast("int64").to_numpy() for column in table.columns])


def read_split(path: Path, *keys: str) -> tuple[np.ndarray, ...]:
    import torch

    with naming_damage(path):
        torch.serialization.add_safe_globals(_numpy_array_types())
        arrays = torch.load(path, weights_only=True)
        return tuple(np.asarray(arrays[key]) for key in keys)


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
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


def _download(name: str, url: str, archive_folder: str, folder: Path) -> None:
    from ogb.utils.url import download_url, extract_zip

    print(f"Downloading {name} from {url} to {folder}", file=sys.stderr)
    previous_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_DOWNLOAD_TIMEOUT_SECONDS)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
            redirect_stdout(io.StringIO()),
        ):
            extract_zip(download_url(url, scratch), scratch)
            (Path(scratch) / archive_folder).rename(folder)
    except Exception as error:
        # A second command may have finished the same download first.
        if not folder.is_dir():
            raise InputError(
                f"{name} is not in {data_folder()}, and downloading it failed ({error}). On a "
                f"machine with a network, unpack {url}, name the folder {folder.name}, and set "
                "OODLINK_DATA to the folder that holds it."
            ) from error
    finally:
        socket.setdefaulttimeout(previous_timeout)


def archive_source(name: str) -> tuple[str, str]:
    """The address of a data set's archive, and the folder inside it, from OGB's own index."""
    # Importing ogb starts a version check over the network unless this module is missing.
    sys.modules["outdated"] = None  # type: ignore[assignment]
    import ogb
    import pandas as pd

    index = pd.read_csv(Path(ogb.__file__).parent / "linkproppred" / "master.csv", index_col=0)
    return index[name]["url"], index[name]["download_name"]
