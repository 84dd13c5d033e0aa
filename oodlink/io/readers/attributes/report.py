"""`TableReport`: how many nodes a node table matched, and how each of its columns was read."""

from dataclasses import dataclass, field

from oodlink.graph.labels import printable
from oodlink.io.readers.cells import listed
from oodlink.utils.wording import counted

_MOST_COLUMNS = 12
_HOW_TO_CORRECT = (
    "Correct a type with --attribute-types COLUMN=TYPE, where TYPE is number, category, tags, "
    "text, vector or ignore. Mark gaps with --attribute-missing."
)


@dataclass(frozen=True)
class ColumnReport:
    """One column of a node table.

    Attributes:
        type: None if the column is no attribute, and then `ignored` says why.
        filled, gaps: The rows that have a value, and those that have none.
        distinct: How many values there are, or tags, terms, or places of a vector.
    """

    name: str
    type: str | None
    filled: int
    gaps: int
    distinct: int
    ignored: str | None = None

    def description(self) -> str:
        noun = {"tags": "tag", "text": "term", "vector": "number"}.get(self.type or "", "value")
        what = self.type or f"ignored, since {self.ignored}"
        return f"{what}: {self.filled:,} filled, {counted(self.distinct, noun)}"


@dataclass(kw_only=True)
class TableReport:
    """Of all node tables together.

    Attributes:
        matched_by: For each table, what names its nodes, and in a two-sided graph their side.
        matched, without_row: The nodes of the edges' source that have a row, and that have none.
        only_in_table: The nodes that were added to the graph.
        repeated_rows: Those that were dropped since they say the same as an earlier one.
    """

    matched_by: list[str] = field(default_factory=list)
    matched: int = 0
    without_row: int = 0
    only_in_table: int = 0
    repeated_rows: int = 0
    columns: list[ColumnReport] = field(default_factory=list)

    def lines(self) -> list[str]:
        counts = [
            f"{counted(self.matched, 'node')} matched",
            f"{self.without_row:,} without a row",
            f"{self.only_in_table:,} only in the table",
        ]
        counts += [f"{counted(self.repeated_rows, 'repeated row')} dropped"] * bool(
            self.repeated_rows
        )
        used = [
            f"{c.name} ({c.type}{', ' + counted(c.gaps, 'gap') if c.gaps else ''})"
            for c in self.columns
            if c.type
        ]
        lines = [
            f"Node table, {listed(self.matched_by)}: {', '.join(counts)}.",
            f"Attributes: {listed(used, _MOST_COLUMNS) if used else 'none'}.",
        ]
        if ignored := [column.name for column in self.columns if not column.type]:
            lines[-1] += f" Ignored: {listed(ignored, _MOST_COLUMNS)}."
        return list(map(printable, lines))

    def column_lines(self) -> list[str]:
        width = max((len(column.name) for column in self.columns), default=0)
        rows = [printable(f"  {c.name:<{width}}  {c.description()}") for c in self.columns]
        return ["Columns of the node table:", *rows, _HOW_TO_CORRECT] if rows else []
