"""The files that an experiment's settings name."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from oodlink.utils.errors import InputError
from oodlink.utils.files import data_folder
from oodlink.utils.settings import Source


def in_data_folder(path: str) -> str:
    """A relative path starts at `OODLINK_DATA`."""
    return str((data_folder() / path).absolute())


DataFile = Annotated[Source, AfterValidator(in_data_folder)]


def require_data_file(path: str) -> None:
    """Of a glob, only the folder must exist."""
    if not ("*" in path and Path(path).parent.exists()) and not Path(path).exists():
        raise InputError(
            f"{path} is missing. Put it there, or set OODLINK_DATA. The public graphs are "
            "described in docs/experiments.md."
        )
