"""Reads GraphML and GEXF files. Nested graphs are flattened.

NetworkX's GraphML reader leaves out defaults, and refuses graphs that mix edges and arcs.
"""

import io
import re
from collections import deque
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, tostring

from oodlink.io.readers.cells import shown
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.declared_nodes import declared_edges
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_nesting, require_unpacked_size
from oodlink.utils.errors import InputError

_BYTES_PER_VALUE = 32
_GEXF = "{http://www.gexf.net/1.2draft}"
_GEXF_ATTRIBUTES = {"attribute": {"type": "string"}, "graph": {"defaultedgetype": "directed"}}
# Editors save a file in another encoding without changing a declaration of Unicode.
_DECLARED_ENCODING = re.compile(rb"""(?i)\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""")


def read_graphml(contents: Contents, request: Request) -> EdgeList:
    keys: dict[str | None, str] = {}
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    nodes: dict[str | None, dict] = {}
    edges: list[tuple[str | None, str | None, dict]] = []
    graphs, copied_bytes, is_directed, default = 0, 0, False, "undirected"
    marks: list[str | None] = []
    for tag, element, depth in _elements(_text(contents, request)):
        default = element.get("edgedefault", default)
        is_directed |= element.get("edgedefault") == "directed" or element.get("directed") == "true"
        if tag == "key":
            name = keys[element.get("id")] = element.get("attr.name", element.get("id", "")).lower()
            for given in element.findall("{*}default"):
                for kind in defaults:
                    if element.get("for", "all") in (kind, "all"):
                        defaults[kind][name] = given.text or ""
        elif tag in ("node", "edge"):
            values = dict(defaults[tag])
            # A default is written once, and copied to every node or edge.
            copied_bytes += sum(_BYTES_PER_VALUE + len(value) for value in values.values())
            require_unpacked_size(copied_bytes, contents.packed_bytes)
            for data in element.findall("{*}data"):
                values[keys.get(data.get("key"), data.get("key", ""))] = data.text or ""
            if tag == "edge":
                edges.append((element.get("source"), element.get("target"), values))
                marks.append(element.get("directed"))
            elif element.get("id") in nodes:
                raise InputError(f"two of its nodes have the id {shown(element.get('id', ''))}.")
            else:
                # yEd keeps the label inside its drawing instructions.
                if drawn := element.findtext("{*}data//{*}NodeLabel"):
                    values.setdefault("label", drawn)
                nodes[element.get("id")] = values
            element.clear()
        elif tag == "hyperedge":
            raise InputError("it has hyperedges, and oodlink reads only edges between two nodes.")
        graphs += tag == "graph" and depth <= 1
    if graphs != 1:
        raise InputError(f"it must hold one GraphML <graph>, but holds {graphs}.")
    if is_directed and request.options.keeps_direction:
        unmarked = "true" if default == "directed" else "false"
        edges += [
            (j, i, v)
            for (i, j, v), m in zip(edges, marks, strict=True)
            if (m or unmarked) == "false"
        ]
    return declared_edges(nodes, edges, request, is_directed)


def read_gexf(contents: Contents, request: Request) -> EdgeList:
    import networkx as nx

    # Parsing it here first refuses what is unsafe.
    [(_, root, _)] = deque(_elements(_text(contents, request)), maxlen=1)
    ids = {node.get("id") for node in root.iterfind(".//{*}node")}
    is_directed = any("directed" in (e.get("defaultedgetype"), e.get("type")) for e in root.iter())
    usual = (
        next((e.get("defaultedgetype") for e in root.iterfind("{*}graph")), None) or "undirected"
    )
    is_mixed = {e.get("type", usual) for e in root.iterfind(".//{*}edge")} - {"directed"}
    if is_directed and is_mixed and request.options.keeps_direction:
        request.report.warnings.append(
            "Its edges without a direction were read from source to target."
        )
    # NetworkX knows only some of Gephi's versions and types, and no graph with edges and arcs.
    for element in root.iter():
        element.tag = _GEXF + element.tag.rpartition("}")[2]
        element.attrib.pop("type", None)
        element.attrib |= _GEXF_ATTRIBUTES.get(element.tag.removeprefix(_GEXF), {})
    try:
        graph = nx.read_gexf(io.BytesIO(tostring(root)))
    except (nx.NetworkXError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"it is not valid GEXF ({error}). Export it again as GraphML.") from None
    nodes = {name: values for name, values in graph.nodes.items() if name in ids}
    return declared_edges(nodes, list(graph.edges(data=True)), request, is_directed)


def _text(contents: Contents, request: Request) -> str:
    declared = _DECLARED_ENCODING.match(contents.data)
    return contents.text(request, declared[1].decode().lower() if declared else None).decode()


def _elements(text: str) -> Iterator[tuple[str, Element, int]]:
    """Each element as it closes, with its tag and how many elements enclose it."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    if "<!ATTLIST" in text:
        raise InputError("it declares attributes in its DOCTYPE, which are refused as unsafe.")
    depth = 0
    try:
        for event, element in iterparse(io.StringIO(text.lstrip()), ("start", "end")):
            depth += 1 if event == "start" else -1
            require_nesting(depth)
            if event == "end":
                yield element.tag.rpartition("}")[2], element, depth
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are refused as unsafe.") from None
    except ParseError as error:
        raise InputError(f"it is not well-formed XML ({error}).") from None
