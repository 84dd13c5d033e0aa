"""Reads GML (Graph Modelling Language) files.

NetworkX's reader refuses repeated edges and any text that is not ASCII, which real files have.
"""

import html
import re
from typing import Any

from oodlink.io.readers.cells import shown
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.declared_nodes import declared_edges
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_nesting
from oodlink.utils.errors import InputError

_TOKEN = re.compile(r'"[^"]*"|#.*|[\[\]"]|[^\s\[\]"]+')
_ENTITY = re.compile(r"&#?\w+;")


def read_gml(contents: Contents, request: Request) -> EdgeList:
    text = re.sub(r"\r\n?", "\n", contents.text(request).decode())
    nodes: dict[str, dict] = {}
    edges: list[tuple[str, str, dict]] = []
    open_lists: list[tuple[str, dict[str, Any]]] = [("", {})]
    key, graphs, is_directed = None, 0, False

    def fault(message: str) -> InputError:
        return InputError(f"line {text.count(chr(10), 0, found.start()) + 1} {message}.")

    for found in _TOKEN.finditer(text):
        token = found[0]
        if token[0] == "#":
            continue
        if key is None and token == "]" and len(open_lists) > 1:
            kind, values = open_lists.pop()
            graphs += kind == "graph"
            is_directed |= kind == "graph" and values.get("directed") == "1"
            if open_lists[-1][0] == "graph" and kind == "node":
                if "id" not in values or values["id"] in nodes:
                    raise fault("ends a node that has no id of its own")
                nodes[values["id"]] = values
            elif open_lists[-1][0] == "graph" and kind == "edge":
                if not {"source", "target"} <= values.keys():
                    raise fault("ends an edge that lacks its source or target")
                edges.append((values.pop("source"), values.pop("target"), values))
        elif key is None and token[0] not in '[]"':
            key = token.lower()
        elif key is None or token in ("]", '"'):
            raise fault(f"has {shown(token)} where GML allows none")
        elif token == "[":
            open_lists.append((key, {}))
            require_nesting(len(open_lists))
            key = None
        else:
            value = _ENTITY.sub(lambda entity: html.unescape(entity[0]), token.strip('"'))
            open_lists[-1][1][key], key = value, None
    if len(open_lists) > 1:
        raise InputError("it ends before its last ]. The file may be cut short.")
    if graphs != 1:
        raise InputError(f"it must hold one graph [ ... ], but holds {graphs}.")
    return declared_edges(nodes, edges, request, is_directed)
