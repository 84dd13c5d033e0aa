"""Reads JSON Lines, tables in JSON, and the JSON graphs of NetworkX, D3 and Cytoscape."""

import json
from typing import Any

from oodlink.io.readers.cells import text_of
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.declared_nodes import declared_edges, networkx_edges
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.headers import header_reason
from oodlink.io.readers.size_limits import depth_of, parse_json
from oodlink.io.readers.tables.records import frame_table, keyed_table, records_table
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.text import split_lines
from oodlink.utils.errors import InputError

_RECORD = '{"source": "a", "target": "b"}'


def read_json(contents: Contents, request: Request) -> EdgeList | Table:
    text = contents.text(request)
    try:
        document = _parsed(text.decode(), "it" if b"\n" in text.strip() else "line 1")
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" and not contents.name.endswith(("jsonl", "ndjson")):
            raise InputError(f"it is not valid JSON ({error}). It may be cut short.") from None
        request.report.format = "jsonl"
        return _read_lines(split_lines(text).to_pylist(), request)
    if (
        request.is_node_table
        and isinstance(document, dict)
        and (table := _of_nodes(document, request))
    ):
        return table
    if depth_of(document) < 2:
        return records_table([document], lambda _: "line 1")
    request.report.format = "json"
    try:
        return _read_document(document, request)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            "it is JSON, but not laid out as a graph. Save it as node-link JSON, with nodes and "
            f"links, or as a list of records such as {_RECORD}."
        ) from None


def _of_nodes(document: dict[str, Any], request: Request) -> Table | None:
    """A node table, unless the document is a graph or wraps its records as edges may be."""
    if isinstance(nodes := document.get("nodes"), list) and not document.get(
        "links", document.get("edges")
    ):
        return records_table(list(map(_unwrapped, nodes)))
    if document.keys() & {"nodes", "elements", "graph", "data"}:
        return None
    is_wrapper = any(
        isinstance(p, list) and p and isinstance(p[0], dict) for p in document.values()
    )
    return None if is_wrapper else keyed_table(document, request.known_names or ())


def _read_lines(lines: list[str], request: Request) -> Table:
    places, records = [], []
    for number, line in enumerate(lines, 1):
        if line.strip():
            places.append(f"line {number}")
            try:
                records.append(_parsed(line, places[-1]))
            except json.JSONDecodeError:
                raise InputError(
                    f"line {number} is not a whole JSON object. Each line must hold one edge, as "
                    f"in {_RECORD}."
                ) from None
    request.report.empty_lines += len(lines) - len(records)
    return records_table(records, places.__getitem__)


def _parsed(text: str, place: str) -> Any:
    try:
        value = parse_json(text, place)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError(f"{place} has a \\u escape that is only half of a character.") from None
    return value


def _read_document(document: Any, request: Request, is_directed: Any = None) -> EdgeList | Table:
    import networkx as nx
    import pandas as pd

    if isinstance(document, list):
        if _unwrapped(document[0]) is document[0]:
            return records_table(document)
        # Cytoscape.js also takes its nodes and edges in one list.
        nodes, edges = ([e for e in document if ("source" in e["data"]) == k] for k in (0, 1))
        document = {"nodes": nodes, "edges": edges}
    if "elements" in document:
        return _read_document(document["elements"], request, document.get("directed"))
    if "edges" in document.get("graph", ()):
        document = document["graph"]
    if "nodes" in document and "adjacency" in document:
        return networkx_edges(nx.adjacency_graph(document), request)
    if (links := document.get("links", document.get("edges"))) is not None:
        return _read_node_link(
            {"directed": is_directed} | document, list(map(_unwrapped, links)), request
        )
    filled = [part for part in document.values() if isinstance(part, list) and part]
    is_wrapper = len(filled) == 1 and document.keys().isdisjoint(["nodes", "children"])
    if is_wrapper and isinstance(filled[0][0], dict):
        # A web service wraps its records, as in {"count": 2, "results": [...]}.
        return records_table(filled[0])
    if document.keys() <= {"columns", "index", "schema", "data"}:
        return frame_table(pd.DataFrame(document["data"], None, document.get("columns"), object))
    keys, parts = list(document), list(document.values())
    if not isinstance(parts[0], list | dict) and header_reason(keys, [], lambda _: False):
        return records_table([document])
    # What is left maps a column's name to its cells, or a node to its neighbours.
    is_even = len({tuple(part) if isinstance(part, dict) else len(part) for part in parts}) == 1
    is_named = is_even and document.keys().isdisjoint(text_of(c) for part in parts for c in part)
    if is_named and (isinstance(parts[0], dict) or header_reason(keys, [], lambda _: False)):
        frame = pd.DataFrame(document, dtype=object)
        # With orient="index", pandas writes a record under each row's number.
        is_by_row = all(map(str.isdecimal, keys)) and not str(frame.index[0]).isdecimal()
        is_by_row |= bool(header_reason(list(map(str, frame.index[:20])), [], lambda _: False))
        return frame_table(frame.T if is_by_row else frame)
    if depth_of(parts) == 2 and all(isinstance(part, list) for part in parts):
        request.report.warnings.append("Each key was read as a node, with a list of neighbours.")
        document = {node: {text_of(other): {} for other in document[node]} for node in keys}
    kind = nx.DiGraph if request.options.keeps_direction else nx.Graph
    return networkx_edges(nx.from_dict_of_dicts(document, kind), request)


def _read_node_link(document: Any, links: list[Any], request: Request) -> EdgeList | Table:
    listed = document.get("nodes") or []
    if not listed or not all(isinstance(link, dict) for link in links):
        return records_table(links)
    if isinstance(listed, dict):
        listed = [{**node, "id": name} for name, node in listed.items()]
    listed = [_unwrapped(node) if isinstance(node, dict) else {"id": node} for node in listed]
    ids = [text_of(n.get("id", n.get("key", n.get("name", k)))) for k, n in enumerate(listed)]
    if len(nodes := dict(zip(ids, listed, strict=True))) < len(ids):
        raise InputError("two of its nodes have the same id.")
    keys = ("source", "target") if all("source" in link for link in links) else ("from", "to")
    ends = [link.pop(key) for link in links for key in keys]
    names = list(map(text_of, ends))
    if (
        not nodes.keys() >= set(names)
        and all(type(end) is int and end >= 0 for end in ends)
        and not any(map(str.isdecimal, ids))
    ):
        # Early D3 gives a node by its place in the list.
        names = [ids[end] for end in ends]
    edges = list(zip(names[::2], names[1::2], links, strict=True))
    is_directed = document.get("directed")
    return declared_edges(nodes, edges, request, None if is_directed is None else bool(is_directed))


def _unwrapped(element: Any) -> Any:
    """Cytoscape keeps all that matters of a node or an edge under `data`."""
    is_wrapped = isinstance(element, dict) and isinstance(element.get("data"), dict)
    return (
        element["data"] if is_wrapped and element.keys().isdisjoint(["id", "source"]) else element
    )
