"""Node names as messages show them, and as the objects that the caller gave."""

import re
import unicodedata
from collections import Counter
from functools import cached_property

import numpy as np

from oodlink.graph import Graph, is_of_senders
from oodlink.graph.graph import count_nodes
from oodlink.graph.memo import PerGraph

LONGEST_LABEL = 60
# What a reason's own punctuation could be taken for.
_NEEDS_QUOTES = re.compile(r"[,;…]|: | – |^\s|\s$|^$")
# Only what reads the same again as a number, so `007` is not one.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
# Several scripts need these to spell ordinary words.
_JOINERS = "\u200c\u200d"


def name_of(graph: Graph, node: int) -> str:
    """The name as the user typed it, or else the node's number."""
    return str(node if graph.names is None else graph.names[node])


def display_name_of(graph: Graph, node: int) -> str:
    """The readable name from the node table, or else the id."""
    return (graph.display_names is not None and graph.display_names[node]) or name_of(graph, node)


def display_names_of(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """`display_name_of` for an array of nodes."""
    ids = nodes.astype(str).astype(object) if graph.names is None else graph.names[nodes]
    if graph.display_names is None:
        return ids
    return np.where((names := graph.display_names[nodes]) == "", ids, names)


def with_id(display_name: str, name: str) -> str:
    """Such as `aspirin (DB00945)`, or the id alone if the node has no other name."""
    return name if display_name == name else f"{display_name} ({name})"


def own_labels(graph: Graph) -> np.ndarray:
    """An object for each node: the caller's, or else its name, as an integer if all are ones."""
    if graph.labels is not None:
        return graph.labels
    if graph.names is None:
        return np.arange(graph.num_nodes).astype(object)
    labels = graph.names.copy()
    for side in [slice(None)] if graph.sides is None else [graph.sides, ~graph.sides]:
        if all(map(_INTEGER.fullmatch, labels[side])):
            labels[side] = list(map(int, labels[side]))
    return labels


@PerGraph
def namesakes(graph: Graph) -> set[str]:
    """The names that occur on both sides of a bipartite graph, as two different nodes."""
    names, sides = graph.names, graph.sides
    if names is None or sides is None or is_of_senders(graph):
        return set()
    return set(map(str, names[sides])) & set(map(str, names[~sides]))


def printable(text: str) -> str:
    """The text with line breaks, terminal codes and direction marks escaped, as in `\n`."""
    if text.isprintable():
        return text
    return "".join(c if _is_harmless(c) else c.encode("unicode_escape").decode() for c in text)


def _is_harmless(character: str) -> bool:
    is_space = unicodedata.category(character) == "Zs"
    return character.isprintable() or is_space or character in _JOINERS


def shortened(text: str, longest: int = LONGEST_LABEL) -> str:
    """Shorten a long name in the middle, since URLs and the like often differ only at the end."""
    if len(text) <= longest:
        return text
    tail = longest // 3
    return f"{text[: longest - tail - 1]}…{text[-tail:]}"


def arrow(graph: Graph, relation: int = 0, is_back: bool = False) -> str:
    """What stands between the ends of a link, such as `–`, `→` or `←treats–`."""
    if (arcs := graph.arcs) is None:
        return "→" if is_of_senders(graph) else "–"
    name = shortened(printable(arcs.name_of(relation)))
    left, right = "––" if arcs.is_symmetric[relation] else "←–" if is_back else "–→"
    return f"{left}{name}{right}" if name else "←" if is_back else "→"


class Labels(dict[int, str]):
    """Each node's name, made at its first use: short, on one line, and safe to put in a list.

    It is the readable name where there is one, with the id if another node has that name too.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __missing__(self, node: int) -> str:
        label = _listable(name := display_name_of(self._graph, node))
        if self._graph.display_names is None or name in self._shared_names:
            label = with_id(label, _listable(name_of(self._graph, node))) + self.side_mark(node)
        self[node] = label
        return label

    def side_mark(self, node: int) -> str:
        """A suffix such as ` (side 2)` if the other side has a node of the same name."""
        sides = self._graph.sides
        if sides is None or name_of(self._graph, node) not in self._on_both_sides:
            return ""
        return f" (side {1 + int(sides[node])})"

    @cached_property
    def _on_both_sides(self) -> set[str]:
        return namesakes(self._graph)

    @cached_property
    def _shared_names(self) -> set[str]:
        names = display_names_of(self._graph, np.arange(count_nodes(self._graph)))
        return {name for name, count in Counter(names).items() if count > 1}


def _listable(name: str) -> str:
    label = shortened(printable(name))
    return f"“{label}”" if _NEEDS_QUOTES.search(label) else label
