"""Reads a file that lists nodes or pairs, and may share the graph file's separator or encoding."""

import re
import warnings
from collections.abc import Callable, Collection, Sized
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from oodlink.data.protocols.own_graph import NEGATIVE_KINDS
from oodlink.graph import Graph
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import read_pairs
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.files import expanded

Read = TypeVar("Read", bound=Sized)

_AS_CSV = "Save it as CSV in UTF-8."
_BY_EDITING = {
    "columns": "Keep only two columns of names, or call them source and target.",
    "header": "If the first row names the columns, call them source and target.",
    "comments": "Put quotes around names that start with # or %.",
    "separator": "Put a comma or a tab between the cells.",
    "encoding": "Save it as UTF-8.",
    "format": _AS_CSV,
    "sheet": "Save the one sheet as a file of its own.",
    "key": "Unpack the one file first.",
}
_FLAG = re.compile(rf"(?<!\S)--(no-)?({'|'.join(_BY_EDITING)})(?![\w-])")
_ASIDE = re.compile(r",? or check the --separator( and --columns)?")


def read_list(
    reader: Callable[[Any, Graph, ReadOptions], Read],
    source: str | Path,
    graph: Graph,
    of_graph: ReadOptions,
    flag_prefix: str,
    **options: Any,
) -> Read:
    """Read a list of the graph's nodes or pairs, with advice in terms of the list's own flags.

    Args:
        of_graph: How the graph was read. A separator or encoding that it needed may be the list's.
        flag_prefix: `pair`, if the list's flags are `--pair-columns` and the like.
        options: One for each flag that the command has for the list, None if it was not given.
    """

    def attempt(**borrowed: Any) -> tuple[Read, list[str]]:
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


def advice_for_list(message: str, flag_prefix: str, flags: Collection[str]) -> str:
    """Give `flags` their prefix, and for any other flag say what to change in the file instead."""
    message = _ASIDE.sub("", message).replace("another --format", "another format")
    sentences = re.split(r"(?<=\.) (?=[A-Z])", message)
    for k, sentence in enumerate(sentences):
        if lacking := [name for _, name in _FLAG.findall(sentence) if name not in flags]:
            sentences[k] = _BY_EDITING[lacking[0]] if k else sentence
        else:
            prefix = flag_prefix.strip("-")
            sentences[k] = _FLAG.sub(rf"--\g<1>{prefix}-\g<2>", sentence)
    return " ".join(sentences)


def read_negatives(negatives: Any, graph: Graph) -> str | np.ndarray:
    """Return the name of a sampling method unchanged, and a file or list of pairs as node ids."""
    if isinstance(negatives, str) and negatives in NEGATIVE_KINDS:
        return negatives
    if isinstance(negatives, str) and not expanded(negatives).exists():
        kinds = ", ".join(NEGATIVE_KINDS)
        raise InputError(f"negatives must be {kinds} or a file of pairs, but got {negatives!r}.")
    return read_pairs(negatives, graph)
