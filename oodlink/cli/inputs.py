"""Reading a command's graph, and saying on stderr how that went."""

from typing import TYPE_CHECKING

from oodlink.cli.printing import notice, warn
from oodlink.io.readers.options import ReadOptions

if TYPE_CHECKING:
    from oodlink.graph import Graph
    from oodlink.io.readers.reading import Reading


def read_input(source: str, options: ReadOptions) -> "Graph":
    return read_aloud(source, options).graph


def read_aloud(source: str, options: ReadOptions) -> "Reading":
    from oodlink.ops.parsed_graphs import read_or_map

    read = read_or_map(source, options)
    notice(" ".join([f"{source}:", *read.lines()]))
    for doubt in read.doubts():
        warn(doubt)
    return read
