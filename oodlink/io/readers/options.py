"""`ReadOptions`: how to read a graph file. Any option left out is detected from the file."""

import codecs
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Annotated, Any

from oodlink.utils.errors import InputError, require
from oodlink.utils.urls import concealed

SEPARATOR_NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEPARATOR_SPELLINGS = SEPARATOR_NAMES | {"\\t": "\t", "whitespace": " "}
# How many of each make a second.
TIME_UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# In place of a node table, this stands for the node data of the graph's own source.
OWN_NODE_DATA = "graph"
_NAME_LISTS = "attribute_columns", "attribute_types", "attribute_missing"
_NAMES = "attribute_table", "attribute_id", "name_column", "kind_column", "text_model"
ATTRIBUTE_OPTIONS = "attributes", *_NAME_LISTS, *_NAMES


def _as_texts(given: Any, separator: str | None = ",") -> tuple[str, ...] | None:
    """From a list, from one text such as `a,b`, or from a mapping, whose items become `a=b`."""
    if isinstance(given, Mapping):
        given = [f"{key}={value}" for key, value in given.items()]
    elif isinstance(given, str):
        given = given.split(separator) if separator else [given]
    elif given is not None and not isinstance(given, Iterable):
        given = [given]
    return None if given is None else tuple(str(part).strip() for part in given)


@dataclass(frozen=True)
class _OneOrMore:
    """Lets a settings file spell a list as `_as_texts` takes it. Only such files need pydantic."""

    separator: str | None = ","

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core.core_schema import no_info_before_validator_function as before

        return before(lambda given: _as_texts(given, self.separator), handler(source))


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a graph or a list of pairs. Prefect's forms show these descriptions.

    Attributes:
        columns: The two endpoint columns, by name or by number from 1.
        header: Whether the first row names the columns.
        comments: Whether lines that start with # or % are comments.
        weight_column: The column that min_weight applies to.
        min_weight: Rows with a smaller weight are dropped.
        bipartite: Whether the two endpoint columns are two kinds of node.
        sheet: The sheet of a workbook, by name or by number from 1.
        key: The array in a .mat or .npz file, or the file in an archive.
        label_column: The column that says whether a row is a link.
        time_format: A pattern such as %d.%m.%y, a unit of Unix time such as ms, or number.
        table: The table or view of a database.
        sql: A query whose rows are the edges, in place of table.
        directed: Whether a → b and b → a are different links.
        relation_column: The column that says which relation a link has. It implies directed.
        signed: Whether positive and negative weights are two relations. It implies directed.
        weighted: Whether the weights count as evidence.
        symmetric: The relations that have no direction. By default, those listed both ways.
        attributes: Tables or matrices with a row per node, or graph for the file's own node data.
        attribute_table: Their table in a database, sheet in a workbook, or array in an archive.
        attribute_id: Their column that names the nodes. By default, the one that matches best.
        attribute_columns: The only columns that are attributes, or none.
        attribute_types: Corrections such as dorm=category or bio=text.
        attribute_missing: Further values that mean a gap, such as 0.
        name_column: The node table's column of readable names.
        kind_column: The node table's column that says what kind a node is.
        text_model: A sentence-transformers model for columns of text, by name or as a folder.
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
    bipartite: bool | None = None
    sheet: str | None = None
    key: str | None = None
    label_column: str | None = None
    time_format: str | None = None
    table: str | None = None
    sql: str | None = None
    directed: bool | None = None
    relation_column: str | None = None
    signed: bool | None = None
    weighted: bool | None = None
    symmetric: tuple[str, ...] | None = None
    attributes: Annotated[tuple[str, ...] | None, _OneOrMore(None)] = None
    attribute_table: str | None = None
    attribute_id: str | None = None
    attribute_columns: Annotated[tuple[str, ...] | None, _OneOrMore()] = None
    attribute_types: Annotated[tuple[str, ...] | None, _OneOrMore()] = None
    attribute_missing: Annotated[tuple[str, ...] | None, _OneOrMore()] = None
    name_column: str | None = None
    kind_column: str | None = None
    text_model: str | None = None

    @property
    def attribute_files(self) -> tuple[str, ...]:
        """The path, glob or URL of each node table, which no output may replace."""
        return tuple(source for source in self.attributes or () if source != OWN_NODE_DATA)

    def attribute_parts(self) -> Iterator[str | None]:
        """`attribute_table` for each node table in turn. One name holds for all of them."""
        return cycle([part.strip() or None for part in (self.attribute_table or "").split(",")])

    def without_attributes(self) -> "ReadOptions":
        """The options for the edges alone."""
        unset: dict[str, Any] = dict.fromkeys(ATTRIBUTE_OPTIONS)
        return replace(self, **unset)

    @property
    def is_triples(self) -> bool:
        return str(self.format).lower() == "triples"

    @property
    def has_relations(self) -> bool:
        return self.relation_column is not None or self.is_triples

    @property
    def keeps_direction(self) -> bool:
        return bool(self.directed or self.signed or self.has_relations)

    @property
    def reads_weights(self) -> bool:
        return bool(self.weighted or self.signed or self.min_weight is not None)

    def __post_init__(self) -> None:
        if (given := self.columns) is not None:
            parts = given.split(",") if isinstance(given, str) else given
            columns = tuple(str(part).strip() for part in parts)
            is_pair = len(columns) == 2 and all(columns) and columns[0] != columns[1]
            require(is_pair, "--columns", "two different columns, as in 1,2 or from,to", given)
            object.__setattr__(self, "columns", columns)
        for name in (
            "weight_column",
            "time_column",
            "label_column",
            "relation_column",
            "sheet",
            "table",
        ):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value).strip())
        self._check_relations()
        self._tidy_attributes()
        if self.separator is not None:
            separator = _SEPARATOR_SPELLINGS.get(self.separator.lower(), self.separator)
            allowed = f"a character or one of {', '.join(SEPARATOR_NAMES)}"
            is_usable = separator != "" and not set(separator) & set('"\r\n')
            require(is_usable, "--separator", allowed, self.separator)
            object.__setattr__(self, "separator", separator)
        if self.min_weight is not None:
            require(math.isfinite(self.min_weight), "--min-weight", "finite", self.min_weight)
        if (spelled := self.time_format) not in (None, "number", *TIME_UNITS):
            allowed = f"a pattern such as %d.%m.%Y, a unit ({', '.join(TIME_UNITS)}) or number"
            require(isinstance(spelled, str) and "%" in spelled, "--time-format", allowed, spelled)
        if self.table is not None and self.sql is not None:
            raise InputError("Give either --table or --sql, not both.")
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding {self.encoding} is not known. Usual ones are utf-8, utf-16 and "
                    "cp1252."
                ) from None

    def _tidy_attributes(self) -> None:
        sources = tuple(map(concealed, _as_texts(self.attributes, None) or ()))
        require(all(sources), "--attributes", "a file, a URL or graph", "")
        object.__setattr__(self, "attributes", sources or None)
        for name in _NAME_LISTS:
            object.__setattr__(self, name, _as_texts(getattr(self, name)))
        if self.attribute_columns == ("none",):
            object.__setattr__(self, "attribute_columns", ())
        for name in _NAMES:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, ",".join(_as_texts(value, None) or ()))

    def _check_relations(self) -> None:
        for name in ("directed", "signed", "weighted"):
            require(
                getattr(self, name) in (None, True, False),
                name,
                "True or False",
                getattr(self, name),
            )
        if self.signed and self.has_relations:
            raise InputError("Give either --signed or relations: the signs are two relations.")
        if self.directed is False and (self.signed or self.has_relations):
            raise InputError(
                "Relations and signs imply direction. For links without one, use --symmetric."
            )
        if (given := self.symmetric) is not None:
            require(
                isinstance(given, str | list | tuple), "--symmetric", "a list of relations", given
            )
            names = tuple(
                str(n).strip() for n in (given.split(",") if isinstance(given, str) else given)
            )
            object.__setattr__(self, "symmetric", () if names == ("none",) else names)
