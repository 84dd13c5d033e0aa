"""Sending the user's own model and graphon files to Dask workers, through the shared store."""

from collections.abc import Callable, Mapping
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.experiments.model_configs import ModelConfig
from oodlink.models.plugins import load_reference
from oodlink.models.registry import find_model
from oodlink.ops.cache import Entry, cached
from oodlink.utils.errors import InputError

_REFERENCE_FIELDS = {ModelConfig: "reference", GraphonSettings: "function"}


class PackedCode(NamedTuple):
    """The code that a reference names. Installed code has no `files`: only its hash is sent."""

    reference: str
    code_hash: str
    files: Entry | None

    def unpack(self) -> str:
        """Fetch the files, check their hash, and return the reference to this machine's copy."""
        here = self.reference
        if self.files is not None:
            source, _, name = here.rpartition(":")
            here = f"{self.files.folder / Path(source).name}:{name}"
        fix = "Install the same packages there, and keep the modules that it imports beside it."
        try:
            is_same = _code_hash(here) == self.code_hash
        except InputError as error:
            raise InputError(f"A Dask worker cannot load {self.reference}. {error} {fix}") from None
        if not is_same:
            raise InputError(f"On a Dask worker, {self.reference} uses other code than here. {fix}")
        return here


def pack(reference: str) -> PackedCode:
    """Put the file of a reference in the cache, with the modules beside it that it imports."""
    source = Path(reference.rpartition(":")[0]).absolute()
    if not reference.rpartition(":")[0].endswith(".py"):
        return PackedCode(reference, _code_hash(reference), None)
    finder = _NeighborFinder([str(source.parent)])
    finder.run_script(str(source))
    paths = (Path(file) for module in finder.modules.values() if (file := vars(module)["__file__"]))
    texts = {str(path.relative_to(source.parent)): path.read_bytes() for path in paths}

    def make(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)

    return PackedCode(reference, _code_hash(reference), cached("code", texts, make))


def with_references(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of a task's arguments, with `change` applied to each reference to code."""
    if isinstance(value, BaseModel):
        fields = {name: with_references(field, change) for name, field in value}
        for kind, name in _REFERENCE_FIELDS.items():
            if isinstance(value, kind) and fields[name] is not None:
                fields[name] = change(fields[name])
        return value.model_copy(update=fields)
    if isinstance(value, Mapping):
        return {key: with_references(item, change) for key, item in value.items()}
    if isinstance(value, tuple | list):
        rebuild = getattr(value, "_make", type(value))
        return rebuild(with_references(item, change) for item in value)
    return value


class _NeighborFinder(ModuleFinder):
    """Finds only imported modules, since the user's folder may also hold private files."""

    def find_module(self, name: str, *place: Any, **more: Any) -> Any:
        try:
            return super().find_module(name, *place, **more)
        except AttributeError:
            # ModuleFinder fails on a folder without `__init__.py` that has the name of an import.
            raise ImportError(name) from None


def _code_hash(reference: str) -> str:
    return (load_reference if ":" in reference else find_model)(reference).code_hash
