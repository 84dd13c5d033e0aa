"""Reads the `negatives` option: the name of a sampling method, or a list of pairs."""

from typing import Any

import numpy as np

from oodlink.data.protocols.own_graph import NEGATIVE_KINDS
from oodlink.graph import Graph
from oodlink.io.readers.pair_lists import read_pairs
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded


def read_negatives(negatives: Any, graph: Graph) -> str | np.ndarray:
    """Return the name of a sampling method unchanged, and a file or list of pairs as node ids."""
    if isinstance(negatives, str) and negatives in NEGATIVE_KINDS:
        return negatives
    if isinstance(negatives, str) and not expanded(negatives).exists():
        kinds = ", ".join(NEGATIVE_KINDS)
        raise InputError(f"negatives must be {kinds} or a file of pairs, but got {negatives!r}.")
    return read_pairs(negatives, graph)
