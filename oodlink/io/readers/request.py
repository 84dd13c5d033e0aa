"""`Request`, which carries the reading options to a format's reader and its report back."""

from collections.abc import Collection
from dataclasses import dataclass, field

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import ReadReport


@dataclass(frozen=True)
class Request:
    """The options and the report of one reading.

    `known_names` holds a graph's node names, when a list of its nodes or pairs is read.
    """

    options: ReadOptions
    report: ReadReport = field(default_factory=ReadReport)
    known_names: Collection[str] | None = None
