"""Answering a batch of pairs, of which some may name what the graph lacks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.pair_batches import PairBatch, read_batch
from oodlink.prediction.columns import link_table
from oodlink.prediction.request import requested_pairs
from oodlink.prediction.scope import NodeIds


def answer_pairs(
    pairs: Any, graph: Graph, answer: Callable[[np.ndarray], np.ndarray], skip_unknown: bool = False
) -> np.ndarray:
    """What `answer` gives for the pairs as ids. With `skip_unknown`, an unusable row gets NaN."""
    if isinstance(pairs, NodeIds):
        return answer(requested_pairs(pairs, graph))
    batch = read_batch(pairs, graph, None, skip_unknown)
    return batch.spread(answer(batch.links))


def score_table(batch: PairBatch, scores: np.ndarray, marks_problems: bool) -> dict[str, Any]:
    """A row for each of the batch's, from a score for each of its `links`."""
    columns = link_table(batch.graph, batch.rows, {"score": batch.spread(scores)})
    if not marks_problems:
        return columns
    for end, (name, cells) in enumerate(batch.typed.items()):
        if (readable := columns.get(f"{name}_name")) is not None:
            readable[batch.rows[:, end] < 0] = ""
            # A name that was typed in place of an id is in its own column.
            cells = np.where((cells == readable) & (cells != ""), columns[name], cells)
        columns[name] = cells
    return columns | {"problem": batch.problems()}
