"""Reading what a command was given, and saying on stderr how that went."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oodlink.cli.printing import notice, warn
from oodlink.errors import InputError, OodlinkWarning
from oodlink.files import expanded
from oodlink.readers.advice import advice_for_list
from oodlink.readers.options import ReadOptions

if TYPE_CHECKING:
    import numpy as np

    from oodlink.graph import Graph
    from oodlink.readers.reading import Reading


def read_input(source: str, options: ReadOptions) -> "Graph":
    return read_aloud(source, options).graph


def read_aloud(source: str, options: ReadOptions) -> "Reading":
    from oodlink.readers.file_sets import matching_files, read_files

    read = read_files(matching_files(source), options)
    graph, report = read.graph, read.report
    size = f"{source}: {graph.num_nodes:,} nodes, {graph.num_edges:,} edges."
    notice(" ".join([size, *report.lines()]))
    if report.columns_are_disjoint and graph.sides is None:
        report.warnings.append(
            "No name is in both endpoint columns. If they are two kinds of node, use --bipartite."
        )
    for warning in report.warnings:
        warn(warning)
    return read


def read_list(
    reader: Callable[[str, "Graph", ReadOptions], "np.ndarray"],
    source: str,
    graph: "Graph",
    of_graph: ReadOptions,
    flag_prefix: str,
    **options: Any,
) -> "np.ndarray":
    """Read a list of the graph's nodes or pairs, with advice in terms of the list's own flags.

    Args:
        of_graph: How the graph was read. A separator or encoding that it needed may be the list's.
        flag_prefix: `pair`, if the list's flags are `--pair-columns` and the like.
        options: One for each flag that the command has for the list, None if it was not given.
    """

    def attempt(**borrowed: Any) -> tuple["np.ndarray", list[str]]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", OodlinkWarning)
            ids = reader(source, graph, ReadOptions(**borrowed | options))
        return ids, [str(warning.message) for warning in caught]

    readings, fault = [], None
    try:
        readings.append(attempt())
    except InputError as error:
        fault = error
    is_in_doubt = not readings or readings[0][1]
    # A pipe would be empty the second time, and pass for a list with nothing in it.
    can_repeat = expanded(source).is_file()
    if is_in_doubt and can_repeat and (of_graph.separator or of_graph.encoding):
        with suppress(InputError):
            readings.append(attempt(separator=of_graph.separator, encoding=of_graph.encoding))
    if not readings:
        raise InputError(advice_for_list(str(fault), flag_prefix, options)) from fault
    ids, doubts = max(readings, key=lambda reading: (len(reading[0]), -len(reading[1])))
    for doubt in doubts:
        warn(advice_for_list(doubt, flag_prefix, options))
    return ids


def require_not_an_input(out: Path, *inputs: str | None, flag: str = "--out") -> None:
    from oodlink.readers.file_sets import would_match

    files = [given for given in inputs if given and Path(given).exists()]
    is_matched = str(out) != "-" and any(would_match(given, out) for given in inputs if given)
    if is_matched or (out.exists() and any(map(out.samefile, files))):
        raise InputError(
            f"{flag} {out} would replace an input, or become one. Choose another name."
        )
