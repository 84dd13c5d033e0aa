"""Reading what a command was given, and saying on stderr how that went."""

from pathlib import Path
from typing import TYPE_CHECKING

from oodlink.cli.printing import notice, warn
from oodlink.errors import InputError
from oodlink.readers.options import ReadOptions

if TYPE_CHECKING:
    from oodlink.graph import Graph


def read_input(source: str, options: ReadOptions) -> "Graph":
    from oodlink.readers.reading import read_source

    read = read_source(source, options)
    graph = read.graph
    size = f"{source}: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges."
    notice(" ".join([size, *read.report.lines()]))
    for warning in read.report.warnings:
        warn(warning)
    if read.report.columns_are_disjoint and graph.sides is None:
        warn("No name is in both endpoint columns. If they are two kinds of node, use --bipartite.")
    return graph


def require_not_an_input(out: Path, *inputs: str) -> None:
    if out.exists() and any(Path(given).exists() and out.samefile(given) for given in inputs):
        raise InputError(f"--out {out} would replace an input. Choose another name.")
