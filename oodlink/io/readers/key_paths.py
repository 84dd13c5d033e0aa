"""Resolves `--key`, a path that names a file in an archive and then an array in that file."""

from collections.abc import Collection
from dataclasses import dataclass

from oodlink.utils.errors import InputError, require_known

_USUAL_ARRAYS = ("net", "network", "A", "adj", "adjacency", "edge_index", "edges")


@dataclass(frozen=True)
class Key:
    """The value of `--key`: `spent` has already chosen files, and `wanted` is the rest.

    Without one, an array is chosen if it alone has a `usual` name.
    """

    wanted: str | None = None
    spent: str = ""
    usual: tuple[str, ...] = _USUAL_ARRAYS

    def choose_file(self, names: Collection[str]) -> tuple[str, "Key"]:
        """Choose one of an archive's files. Returns its name, and the rest of the key."""
        path = f"{self.wanted}/"
        if self.wanted is not None and (chosen := [n for n in names if path.startswith(f"{n}/")]):
            name = max(chosen, key=len)
            return name, Key(self.wanted[len(name) + 1 :] or None, f"{self.spent}{name}/")
        if len(names) == 1:
            return next(iter(names)), self
        if self.wanted is not None:
            require_known("--key", self.wanted, names)
        some = ", ".join(list(names)[:10]) or "none"
        raise InputError(
            f"the archive holds {len(names)} files ({some}). Choose one with {self._flag('FILE')}."
        )

    def choose_array(self, names: Collection[str]) -> str:
        if self.wanted is not None:
            require_known("--key", self.wanted, names)
            return self.wanted
        if not names:
            raise InputError("it holds no matrix.")
        candidates = [name for name in names if name in self.usual or len(names) == 1]
        if len(candidates) != 1:
            raise InputError(
                f"it holds several arrays ({', '.join(names)}). Choose with {self._flag('ARRAY')}."
            )
        return candidates[0]

    def _flag(self, what: str) -> str:
        return f"--key {self.spent}{what}" if self.spent else "--key"
