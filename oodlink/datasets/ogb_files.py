"""OGB's link data sets on disk.

OGB's own loader is not used to read them: it writes into the data folder, prompts, and unpickles.
"""

import codecs
import hashlib
import io
import os
import socket
import sys
import tempfile
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from oodlink.errors import InputError
from oodlink.files import data_folder, home_folder
from oodlink.graph import Graph
from oodlink.splits import LinkTask

_FILES = (
    "raw/edge.csv.gz",
    "raw/num-node-list.csv.gz",
    "split/target/valid.pt",
    "split/target/test.pt",
)
_DOWNLOAD_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class OfficialSplit:
    """OGB's validation and test pairs. Both observe the graph of OGB's training edges."""

    validation: LinkTask
    test: LinkTask


def find_ddi() -> Path:
    """The folder that holds ogbl-ddi, which is downloaded if there is none."""
    # OODLINK_DATA may be read-only, and then the download goes under OODLINK_HOME.
    places = [data_folder() / "ogbl_ddi", home_folder() / "data" / "ogbl_ddi"]
    for folder in places:
        if folder.is_dir():
            if missing := [name for name in _FILES if not (folder / name).is_file()]:
                raise InputError(
                    f"{folder} lacks {', '.join(missing)}. Restore the files, or remove the folder "
                    "to have ogbl-ddi downloaded again."
                )
            return folder
    folder = places[0] if os.access(places[0].parent, os.W_OK) else places[1]
    _download("ogbl-ddi", folder)
    return folder


def content_hash(folder: Path) -> str:
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in _FILES)).hexdigest()


def read_official_split(folder: Path) -> OfficialSplit:
    edges, node_count, validation, test = (_read(folder / name) for name in _FILES)
    graph = Graph.from_edges(edges, int(node_count[0, 0]))
    return OfficialSplit(LinkTask(graph, *validation), LinkTask(graph, *test))


def _read(path: Path) -> Any:
    try:
        if path.suffix == ".pt":
            _allow_numpy_arrays()
            arrays = torch.load(path, weights_only=True)
            return np.asarray(arrays["edge"]), np.asarray(arrays["edge_neg"])
        return np.loadtxt(path, np.int64, delimiter=",", ndmin=2)
    except Exception as error:
        raise InputError(
            f"{path} is damaged or is not OGB's file ({type(error).__name__}). Restore it, or "
            "remove the data set's folder to have it downloaded again."
        ) from error


def _allow_numpy_arrays() -> None:
    allowed: list[Any] = [np.ndarray, np.dtype, type(np.dtype(np.int64)), codecs.encode]
    # A pickle names the array constructor by the module that held it when it was written, and
    # torch before 2.6 can allow a function only under its own name.
    for module in ("numpy.core.multiarray", "numpy._core.multiarray"):

        def _reconstruct(kind: Any, shape: Any, dtype: Any) -> np.ndarray:
            return np.ndarray(shape, dtype)

        _reconstruct.__module__, _reconstruct.__qualname__ = module, "_reconstruct"
        allowed.append(_reconstruct)
    torch.serialization.add_safe_globals(allowed)


def _download(name: str, folder: Path) -> None:
    url, archive_folder = _source(name)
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


def _source(name: str) -> tuple[str, str]:
    """The address of a data set's archive, and the folder inside it, from OGB's own index."""
    # Importing ogb starts a version check over the network unless this module is missing.
    sys.modules["outdated"] = None  # type: ignore[assignment]
    import ogb
    import pandas as pd

    index = pd.read_csv(Path(ogb.__file__).parent / "linkproppred" / "master.csv", index_col=0)
    return index[name]["url"], index[name]["download_name"]
