"""What a reader is asked to do."""

from collections.abc import Collection
from dataclasses import dataclass, field

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import ReadReport


@dataclass(frozen=True)
class Request:
    """`known_names` are the graph's, when a list of its nodes or pairs is read."""

    options: ReadOptions
    report: ReadReport = field(default_factory=ReadReport)
    known_names: Collection[str] | None = None
