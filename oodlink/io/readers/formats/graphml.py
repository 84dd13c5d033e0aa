"""Reads GraphML files. Nested graphs are flattened."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from oodlink.io.readers.cells import shown
from oodlink.io.readers.declared_nodes import declared_edges
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_nesting, require_unpacked_size
from oodlink.io.readers.text import as_utf8, evident_encoding
from oodlink.utils.errors import InputError

_BYTES_PER_VALUE = 32
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")


def read_graphml(contents: Contents, request: Request) -> EdgeList:
    keys: dict[str | None, str] = {}
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    nodes: dict[str | None, dict] = {}
    edges: list[tuple[str | None, str | None, dict]] = []
    graphs = copied_bytes = 0
    for tag, element, depth in _elements(_text(contents.data, request)):
        if tag == "key":
            name = keys[element.get("id")] = element.get("attr.name", element.get("id", "")).lower()
            for default in element.findall("{*}default"):
                defaults.get(element.get("for", ""), {})[name] = default.text or ""
        elif tag in ("node", "edge"):
            values = dict(defaults[tag])
            # A default is written once, and copied to every node or edge.
            copied_bytes += sum(_BYTES_PER_VALUE + len(value) for value in values.values())
            require_unpacked_size(copied_bytes, contents.packed_bytes)
            for data in element.findall("{*}data"):
                values[keys.get(data.get("key"), data.get("key", ""))] = data.text or ""
            if tag == "edge":
                edges.append((element.get("source"), element.get("target"), values))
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
    return declared_edges(nodes, edges, request)


def _text(data: bytes, request: Request) -> str:
    declared = _DECLARED_ENCODING.match(data)
    if declared and not request.options.encoding and not evident_encoding(data):
        encoding = declared[1].decode().lower()
        # Editors save a file in another encoding without changing a declaration of Unicode.
        if not encoding.startswith("utf"):
            request.report.encoding = encoding
            try:
                return data.decode(encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"it is not in {shown(encoding)}, the encoding that it declares. Name the "
                    "right one with --encoding."
                ) from None
    return as_utf8(data, request.options, request.report).decode()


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
