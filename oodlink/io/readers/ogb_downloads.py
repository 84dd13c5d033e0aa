"""Finding one of OGB's data sets on disk, and downloading it if it is not there."""

import io
import os
import socket
import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from oodlink.utils.errors import InputError
from oodlink.utils.files import data_folder, home_folder

_DOWNLOAD_TIMEOUT_SECONDS = 30


def find_set(name: str, files: Sequence[str]) -> Path:
    """The folder that holds a data set, which is downloaded if need be."""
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
    _download(name, folder)
    return folder


def _download(name: str, folder: Path) -> None:
    url, archive_folder = archive_source(name)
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
