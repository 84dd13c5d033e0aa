"""Loading the user's own code, named as `file.py:Name` or `package.module:Name`."""

import hashlib
import sys
import traceback
from functools import cache
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from oodlink.utils.errors import InputError, require_known
from oodlink.utils.files import expanded
from oodlink.utils.source_hash import source_hash

_user_folders: list[str] = []


class Loaded(NamedTuple):
    """An object, with a hash of the code that it was loaded from."""

    value: Any
    code_hash: str


def anchored(reference: str, folder: Path) -> str:
    """`reference` with its file made absolute, so that it holds in any working folder."""
    source, _, name = reference.rpartition(":")
    return f"{folder / expanded(source)}:{name}" if source.endswith(".py") else reference


@cache
def load_reference(reference: str) -> Loaded:
    source, _, name = reference.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"{reference!r} must have the form file.py:Name or package.module:Name.")
    module, code_hash = _load_module(source)
    defined = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
    require_known(f"name in {source}:", name, defined)
    return Loaded(getattr(module, name), code_hash)


def user_folders() -> list[str]:
    """The folders that loading the user's files has added to `sys.path`."""
    return list(_user_folders)


def inherit_user_folders(folders: list[str]) -> None:
    """A spawned process gets its parent's `sys.path`, and would take these for libraries."""
    _user_folders[:] = folders


def describe_failure(error: BaseException) -> str:
    """An error in the user's code on one line, with the last place outside any library."""
    libraries = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(libraries)]
    place = f" (at {own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


@cache
def _load_module(source: str) -> tuple[ModuleType, str]:
    if source.endswith(".py") and not Path(source).is_file():
        raise InputError(f"The file {source} does not exist.")
    from oodlink.models.message_passing.dgl_import import dgl_problem

    # Some DGL releases import only after a workaround, which the user's `import dgl` then shares.
    dgl_problem("cpu")
    try:
        module = _run_file(Path(source)) if source.endswith(".py") else import_module(source)
    except Exception as error:
        raise InputError(f"{source} cannot be imported. {describe_failure(error)}") from error
    return module, source_hash(module)


def _run_file(path: Path) -> ModuleType:
    path = path.absolute()
    name = f"oodlink_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    module = util.module_from_spec(util.spec_from_file_location(name, path))  # type: ignore[arg-type]
    sys.modules[name] = module
    _import_neighbors_from(path.parent)
    # From source, because bytecode is trusted after an edit of equal length within one second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import_neighbors_from(folder: Path) -> None:
    """Let a file import the modules beside it, even if another model's have the same names."""
    for name, module in list(sys.modules.items()):
        places = (
            Path(other, name.partition(".")[0]) for other in _user_folders if other != str(folder)
        )
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if any(file == place.with_suffix(".py") or file.is_relative_to(place) for place in places):
            del sys.modules[name]
    if str(folder) in _user_folders or str(folder) not in sys.path:
        # They come last on the path, so that none of them shadows a library.
        libraries = [entry for entry in sys.path if entry not in _user_folders]
        _user_folders[:] = dict.fromkeys([str(folder), *_user_folders])
        sys.path[:] = libraries + _user_folders
