"""`Request` carries the options to a reader, and its `ReadReport` says what was decided."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any
from warnings import warn

from oodlink.io.readers.attributes.report import TableReport
from oodlink.io.readers.cells import shown
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.errors import OodlinkWarning

_DROPPED = {
    "self_loops": "self-loop{s}",
    "exact_repeats": "exact repeat{s}",
    "reversed_repeats": "repeat{s} in reverse",
    "under_min_weight": "row{s} under the minimum weight",
    "labelled_false": "row{s} with a false label",
    "unsigned": "row{s} with a sign of 0",
}
_REPEATS = "exact_repeats", "reversed_repeats"
_SKIPPED = {
    "comment_lines": "comment line{s}",
    "title_lines": "title line{s}",
    "empty_lines": "empty line{s}",
    "repeated_headers": "repeat{s} of the header",
}


@dataclass(kw_only=True)
class ReadReport:
    """How a file was read. A field is None if it does not apply to the file's format.

    Attributes:
        rows: Pairs found, which is the graph's edges plus the rows that are dropped.
        columns_are_disjoint: No name occurs in both endpoint columns, as in a bipartite graph.
        weight_range: The lowest and the highest weight, if there was a minimum for them.
        time_range: The first and the last time, as dates if they are such.
        titles: What the header calls the two endpoint columns.
        kinds_of_node: `two` or `unclear`, if the endpoints' titles may name two kinds of node.
        holds: What else was found, such as `direction` or `weights`, each with a description.
        suggested: The options that the warnings advise, as words of a command.
        would_keep: For `direction`, `relations`, `signs` and `weights`, the options that use them.
        first_rows: The two names in each of a few rows, as they were read. So too `last_rows`.
        node_table: How the attributes were read, if any were asked for.
        notes: Decisions that have no field of their own.
        warnings: Decisions that may be wrong, each with the option that overrides it.
    """

    format: str = ""
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    header_reason: str | None = None
    columns: list[str] | None = None
    titles: tuple[str, ...] = ()
    weight_column: str | None = None
    time_column: str | None = None
    rows: int = 0
    self_loops: int = 0
    exact_repeats: int = 0
    reversed_repeats: int = 0
    under_min_weight: int = 0
    labelled_false: int = 0
    unsigned: int = 0
    comment_lines: int = 0
    title_lines: int = 0
    empty_lines: int = 0
    repeated_headers: int = 0
    columns_are_disjoint: bool = False
    weight_range: tuple[float, float] | None = None
    time_range: tuple[str, str] | None = None
    kinds_of_node: str | None = None
    holds: dict[str, str] = field(default_factory=dict)
    suggested: list[str] = field(default_factory=list)
    would_keep: dict[str, list[str]] = field(default_factory=dict)
    first_rows: list[list[str]] = field(default_factory=list)
    last_rows: list[list[str]] = field(default_factory=list)
    node_table: TableReport | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def raise_warnings(self) -> None:
        """Issue the warnings as `OodlinkWarning`, for a caller who does not see the report."""
        for message in self.warnings:
            warn(message, OodlinkWarning, stacklevel=3)

    def lines(self) -> list[str]:
        """Everything but the warnings, as sentences."""
        separator = self.separator and f"separator {self.separator}"
        details = filter(None, [self.format, self.compression, self.encoding, separator])
        lines = [f"Format: {', '.join(details)}."]
        if self.header is not None:
            lines.append(f"Header: {'yes' if self.header else 'no'}, since {self.header_reason}.")
        if self.columns:
            lines.append(f"Endpoints are columns {' and '.join(self.columns)}.")
        if self.weight_column:
            lines.append(f"Weights come from {self.weight_column}.")
        if self.weight_range:
            lines.append("Weights range from {:g} to {:g}.".format(*self.weight_range))
        if self.time_column:
            span = ", and run from {} to {}".format(*self.time_range) if self.time_range else ""
            lines.append(f"Times come from {self.time_column}{span}.")
        lines += [*self.notes, f"Read {self.rows:,} row{'s' * (self.rows != 1)}."]
        kept = {name: _DROPPED[name] for name in _REPEATS if self.time_column}
        dropped = {name: label for name, label in _DROPPED.items() if name not in kept}
        groups = {"Dropped": dropped, "Kept as further events of their edges:": kept}
        for verb, labels in (groups | {"Skipped": _SKIPPED}).items():
            counts = [(getattr(self, name), label) for name, label in labels.items()]
            if parts := [f"{n:,} {label.format(s='s' * (n != 1))}" for n, label in counts if n]:
                lines.append(f"{verb} {', '.join(parts)}.")
        return lines + (self.node_table.lines() if self.node_table else [])

    def row_lines(self) -> list[str]:
        """The first and the last rows as they were read, where a stray header or footer shows."""
        ends = {"First rows": self.first_rows, "Last rows": self.last_rows}
        return [
            f"{label:<12}{', '.join(' - '.join(map(shown, row)) for row in rows)}"
            for label, rows in ends.items()
        ]


@dataclass(frozen=True)
class Request:
    """The options and the report of one reading.

    `known_names` holds a graph's node names, when a list of its nodes or pairs is read.
    `is_node_table` says that each row describes one node, so that no rule about edges applies.
    """

    options: ReadOptions
    report: ReadReport = field(default_factory=ReadReport)
    known_names: Collection[str] | None = None
    is_node_table: bool = False
