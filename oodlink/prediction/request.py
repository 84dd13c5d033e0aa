"""From the nodes and pairs that a Python caller names to a graph's ids."""

import os
import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np

from oodlink.graph import Graph, is_of_senders
from oodlink.graph.links import distinct_links, links_of, non_links_of
from oodlink.io.readers.known_names import nearest_name, node_names
from oodlink.io.readers.node_lists import read_excluded_nodes, read_nodes
from oodlink.io.readers.pair_lists import read_exclusions, read_pairs
from oodlink.io.readers.query_lists import Queries, read_queries
from oodlink.io.readers.readable_names import ReadableNames
from oodlink.prediction.scope import NodeIds
from oodlink.utils.arguments import require_type
from oodlink.utils.errors import InputError, OodlinkWarning, require, require_known
from oodlink.utils.files import expanded


def requested_nodes(nodes: Any, graph: Graph, skip_unknown: bool) -> np.ndarray | None:
    if nodes is None or isinstance(nodes, NodeIds):
        return nodes and nodes.ids
    return read_nodes([nodes] if _is_one_name(nodes, graph) else nodes, graph, None, skip_unknown)


def excluded_nodes(nodes: Any, graph: Graph) -> np.ndarray | None:
    if nodes is None or isinstance(nodes, NodeIds):
        return nodes and nodes.ids
    return read_excluded_nodes([nodes] if _is_one_name(nodes, graph) else nodes, graph)


def requested_pairs(pairs: Any, graph: Graph) -> np.ndarray:
    if not isinstance(pairs, NodeIds):
        return read_pairs(pairs, graph)
    if is_of_senders(graph):
        # A directed forecast has each node twice, and its links end on the second side.
        return pairs.ids[:, :2] + np.array([0, graph.num_nodes // 2], np.int32)
    return pairs.ids[:, : links_of(graph).shape[1]]


def excluded_pairs(exclude: Any, graph: Graph) -> np.ndarray | None:
    """Those that the caller names, and the graph's known non-links."""
    known = non_links_of(graph)
    if exclude is None:
        return known
    ids = exclude.ids if isinstance(exclude, NodeIds) else read_exclusions(exclude, graph)
    return ids if known is None else distinct_links(graph, np.vstack([ids, known]))


def requested_queries(queries: Any, graph: Graph, skip_unknown: bool) -> Queries | None:
    if queries is None or isinstance(queries, Queries):
        return queries
    is_one = isinstance(queries, tuple) and "?" in queries
    return read_queries([queries] if is_one else queries, graph, None, skip_unknown)


def kind_named(graph: Graph, kind: str | None) -> str | None:
    """As the graph spells it."""
    require_type("target_kind", kind, str | None, "the name of a kind of node")
    if kind is None:
        return None
    if graph.node_kinds is None:
        raise InputError(
            "--target-kind needs the kind of each node. Give a node table with --attributes, and "
            "its column of kinds with --kind-column."
        )
    kinds = sorted(set(graph.node_kinds) - {""})
    alike = [known for known in kinds if known.casefold() == kind.strip().casefold()]
    require_known("kind of node", spelled := alike[0] if len(alike) == 1 else kind, kinds)
    return spelled


def require_query_request(queries: Any, per_node: int | None, *others: Any) -> None:
    """`others` are the arguments that do not go with queries."""
    if queries is not None and (per_node is None or any(other is not None for other in others)):
        raise InputError(
            "--queries names its own nodes and relations, and goes with --per-node K for K answers "
            "to each. Leave out --top, --nodes, --side and --relation."
        )


def _is_one_name(nodes: Any, graph: Graph) -> bool:
    """Text is a path if there is such a file, and else a node's name."""
    if not isinstance(nodes, str):
        return not isinstance(nodes, Iterable | PathLike)
    names = dict.fromkeys([*node_names(graph).to_pylist(), *ReadableNames(graph).all()])
    # Unlike pathlib, this takes a name that is too long for a path.
    is_file = os.path.exists(path := expanded(nodes)) and not path.is_dir()  # noqa: PTH110
    if is_file and nodes in names:
        message = (
            f"{nodes!r} is both a node and a file, and was read as a file. For the node, pass "
            f"nodes=[{nodes!r}]."
        )
        warnings.warn(message, OodlinkWarning, stacklevel=4)
    looks_like_a_path = nodes == "-" or bool(path.suffix) or os.sep in nodes
    if not (is_file or nodes in names or looks_like_a_path):
        nearest = nearest_name(nodes, names)
        raise InputError(
            f"{nodes!r} is neither a node of the graph nor a file."
            + (f" Did you mean {nearest!r}?" if nearest else "")
        )
    return nodes in names and not is_file


def on_side(graph: Graph, nodes: np.ndarray | None, side: int | None) -> np.ndarray | None:
    """Those of `nodes`, or of all nodes, that are on side 1 or 2. Without a side, `nodes`."""
    if side is None:
        return nodes
    require(isinstance(side, int) and side in (1, 2), "--side", "1 or 2", side)
    if graph.sides is None or is_of_senders(graph):
        raise InputError("--side needs a graph with two sides. Read it with --bipartite.")
    own = np.flatnonzero(graph.sides == (side == 2))
    if len(kept := own if nodes is None else np.intersect1d(nodes, own)) == 0:
        raise InputError(f"None of the listed nodes is on side {side}. Try side {3 - side}.")
    return kept.astype(np.int32)
