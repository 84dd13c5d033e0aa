"""Node names as messages show them, and as the objects that the caller gave."""

import re
import unicodedata
from functools import cached_property

import numpy as np

from oodlink.graph import Graph, is_of_senders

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
    """Each node's name, made at its first use: short, on one line, and safe to put in a list."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __missing__(self, node: int) -> str:
        name = name_of(self._graph, node)
        label = shortened(printable(name))
        if _NEEDS_QUOTES.search(label):
            label = f"“{label}”"
        self[node] = label = label + self.side_mark(node)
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
