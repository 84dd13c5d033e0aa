"""Reads a file that lists nodes or pairs, and may share the graph file's separator or encoding."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.list_advice import advice_for_list
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.files import expanded


def read_list(
    reader: Callable[[Any, Graph, ReadOptions], np.ndarray],
    source: str | Path,
    graph: Graph,
    of_graph: ReadOptions,
    flag_prefix: str,
    **options: Any,
) -> np.ndarray:
    """Read a list of the graph's nodes or pairs, with advice in terms of the list's own flags.

    Args:
        of_graph: How the graph was read. A separator or encoding that it needed may be the list's.
        flag_prefix: `pair`, if the list's flags are `--pair-columns` and the like.
        options: One for each flag that the command has for the list, None if it was not given.
    """

    def attempt(**borrowed: Any) -> tuple[np.ndarray, list[str]]:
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
        warnings.warn(advice_for_list(doubt, flag_prefix, options), OodlinkWarning, stacklevel=2)
    return ids
