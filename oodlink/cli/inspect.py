"""`oodlink inspect`: prints how a graph was read, its statistics, and what to run next."""

import json
import shlex
from dataclasses import asdict
from typing import TYPE_CHECKING

from oodlink.cli.graph_options import as_flags, with_read_options
from oodlink.cli.options import AsJson, GraphSource
from oodlink.cli.printing import warn
from oodlink.io.readers.options import ReadOptions

if TYPE_CHECKING:
    from oodlink.io.readers.reading import Reading


@with_read_options
def inspect(graph: GraphSource, as_json: AsJson = False, *, reading: ReadOptions) -> None:
    """Show how a graph was read, its statistics, and the command to run next."""
    from oodlink.data.inspection import inspect_graph
    from oodlink.ops.parsed_graphs import read_or_map

    read = read_or_map(graph, reading)
    report, commands = read.report, _next_commands(graph, reading, read)
    found = inspect_graph(read.graph, report.columns_are_disjoint)
    for warning in report.warnings:
        warn(warning)
    if as_json:
        more = {"reading": report.as_dict(), "next_commands": commands}
        print(json.dumps(asdict(found) | more, indent=2))
        return
    blocks = [report.lines(), report.row_lines(), found.lines(), found.advice]
    if report.node_table and (columns := report.node_table.column_lines()):
        blocks.insert(2, columns)
    if report.holds:
        blocks.append(["It also holds:", *(f"  {k}: {what}" for k, what in report.holds.items())])
    blocks.append(["Next:", *(f"  {command}" for command in commands)])
    print("\n\n".join(map("\n".join, blocks)))


def _next_commands(graph: str, options: ReadOptions, read: "Reading") -> list[str]:
    """With the options that were given, and those that the reader's warnings advise."""
    from oodlink.data.horizons import usual_horizon

    # A command that is copied runs in another process, where the driver finds the password itself.
    given = [graph.replace(":***@", "@"), *as_flags(options)]
    advised = [*read.report.suggested]
    has_kinds = read.report.kinds_of_node == "two" or read.report.columns_are_disjoint
    if options.bipartite is None and has_kinds and not options.has_relations:
        advised.append("--bipartite")
    source = [*given, *advised]
    commands = [["predict", *source, "--top", "100", "--out", "links.csv"]]
    keep = read.report.would_keep
    for flags in filter(
        None,
        [
            keep.get("relations") or keep.get("signs") or keep.get("direction"),
            keep.get("weights"),
            keep.get("node data"),
        ],
    ):
        # Advice to drop negative values, or to read them as labels, does not go with these.
        words = [*given, *flags]
        if flags[0] == "--weighted" and "--bipartite" in advised:
            words.append("--bipartite")
        commands.append(["predict", *words, "--top", "100", "--out", "links.csv"])
    has_relations = read.graph.arcs is not None and read.graph.arcs.relations is not None
    if read.graph.times is not None and read.graph.times.min() < read.graph.times.max():
        commands.append(["evaluate", *source, "--split", "time"])
        if (
            read.graph.events
            and not has_relations
            and (horizon := usual_horizon(read.graph.events))
        ):
            rows = "--top", "100", "--out", "next.csv"
            commands.append(["forecast", *source, "--horizon", horizon, *rows])
    return [shlex.join(["oodlink", *words]) for words in commands]
