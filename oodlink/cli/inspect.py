"""`oodlink inspect`: prints how a graph file was read, and the graph's statistics."""

import json
from dataclasses import asdict

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.options import AsJson, GraphSource
from oodlink.cli.printing import warn
from oodlink.io.readers.options import ReadOptions


@with_read_options
def inspect(graph: GraphSource, as_json: AsJson = False, *, reading: ReadOptions) -> None:
    """Show how a graph was read, its statistics, and which model and sampler suit it."""
    from oodlink.data.inspection import inspect_graph
    from oodlink.io.readers.file_sets import matching_files, read_files

    read = read_files(matching_files(graph), reading)
    found = inspect_graph(read.graph, read.report.columns_are_disjoint)
    for warning in read.report.warnings:
        warn(warning)
    if as_json:
        print(json.dumps(asdict(found) | {"reading": read.report.as_dict()}, indent=2))
    else:
        blocks = [read.report.lines(), read.report.row_lines(), found.lines(), found.advice]
        print("\n\n".join(map("\n".join, blocks)))
