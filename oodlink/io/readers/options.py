"""`ReadOptions`: how to read a graph file. Any option left out is detected from the file."""

import codecs
import math
from dataclasses import dataclass

from oodlink.utils.errors import InputError, require

SEPARATOR_NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEPARATOR_SPELLINGS = SEPARATOR_NAMES | {"\\t": "\t", "whitespace": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a graph or a list of pairs.

    Attributes:
        format: A name from `formats.registry.FORMATS`.
        columns: The two endpoint columns, by name or by number from 1.
        header: Whether the first row names the columns.
        separator: Its text, or a name from `SEPARATOR_NAMES`. A space means any run of blanks.
        comments: Whether lines that start with `#` or `%` are comments.
        weight_column: The column or edge attribute that `min_weight` applies to.
        min_weight: Rows with a smaller weight are dropped.
        bipartite: The first endpoint column is one side, and the second the other.
        sheet: The sheet of a workbook, by name or by number from 1.
        key: The array in a `.mat` or `.npz` file, the file in an archive, or `FILE/ARRAY`.
    """

    format: str | None = None
    columns: tuple[str, str] | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    comments: bool | None = None
    weight_column: str | None = None
    min_weight: float | None = None
    time_column: str | None = None
    bipartite: bool = False
    sheet: str | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        if (given := self.columns) is not None:
            parts = given.split(",") if isinstance(given, str) else given
            columns = tuple(str(part).strip() for part in parts)
            is_pair = len(columns) == 2 and all(columns) and columns[0] != columns[1]
            require(is_pair, "--columns", "two different columns, as in 1,2 or from,to", given)
            object.__setattr__(self, "columns", columns)
        for name in ("weight_column", "time_column", "sheet"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value).strip())
        if self.separator is not None:
            separator = _SEPARATOR_SPELLINGS.get(self.separator.lower(), self.separator)
            allowed = f"a character or one of {', '.join(SEPARATOR_NAMES)}"
            is_usable = separator != "" and not set(separator) & set('"\r\n')
            require(is_usable, "--separator", allowed, self.separator)
            object.__setattr__(self, "separator", separator)
        if self.min_weight is not None:
            require(math.isfinite(self.min_weight), "--min-weight", "finite", self.min_weight)
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding {self.encoding} is not known. Usual ones are utf-8, utf-16 and "
                    "cp1252."
                ) from None
