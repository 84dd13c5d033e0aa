"""What two nodes' attributes have in common, and how the nodes that are like one end are linked."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oodlink.features.attributes.answers import Answers, steps_of
from oodlink.features.attributes.nearest import voters_in
from oodlink.features.attributes.vectors import similarities
from oodlink.graph import Graph
from oodlink.graph.attributes import Column
from oodlink.graph.labels import Labels, printable, shortened
from oodlink.kernels.attribute_matches import VOTERS, group_votes
from oodlink.utils.wording import counted

_MOST_COLUMNS, _MOST_WORDS, NAMED_VOTERS, _LONGEST_WORD = 3, 3, 3, 40
# Under these cosines, two numbers or two vectors are not worth a mention.
_CLOSE_NUMBERS, _CLOSE_VECTORS = 0.9, 0.25
_COMMON_SHARE = 0.5


def in_common(graph: Graph, pairs: np.ndarray) -> Iterator[str]:
    """For each pair, what the most useful columns say of both ends."""
    assert graph.attributes is not None
    used, rows = [column for column, _ in graph.attributes.used], graph.attributes.rows[pairs]
    cosines = np.column_stack([similarities(column, rows) for column in used])
    for ends, alike in zip(rows, cosines, strict=True):
        text = "; ".join(_in_common(used, ends, alike))
        yield text[:1].upper() + text[1:]


class Votes(NamedTuple):
    """Of the `asked` nodes that are nearest to a link's `end`, those that have such a link."""

    end: int
    asked: int
    linked: list[int]


class VoteReasons:
    """How the nodes that are nearest to one end are linked to the other. It is a `Wording`."""

    def __init__(self, graph: Graph, links: np.ndarray) -> None:
        self._graph, self._links, self._labels = graph, links, Labels(graph)
        self._voters, self._answers = voters_in(graph).nodes, Answers(graph)

    def __call__(self, rows: slice) -> Iterator[str]:
        return map(self._text, self._links[rows, :2].tolist(), self.votes(rows))

    def votes(self, rows: slice = slice(None)) -> Iterator[Votes]:
        """Those of a new node, or else of the end that has more. One vote is worth no mention."""
        own, others, roles = steps_of(self._graph, links := self._links[rows])
        asked = self._answers.ids_of(others, roles)
        found = group_votes(self._voters, self._answers.holders, own, asked).reshape(2, -1).T
        for ends, bits in zip(links[:, :2].tolist(), found.tolist(), strict=True):
            is_new = (self._graph.degrees[ends] == 0).tolist()
            end = int((is_new[1], bits[1].bit_count()) > (is_new[0], bits[0].bit_count()))
            voters = self._voters[ends[end]]
            linked = [int(voters[rank]) for rank in range(VOTERS) if bits[end] >> rank & 1]
            yield Votes(end, int((voters >= 0).sum()), linked * (is_new[end] or len(linked) > 1))

    def _text(self, ends: list[int], votes: Votes) -> str:
        end, asked, linked = votes
        if not linked:
            return ""
        names = [self._labels[node] for node in linked[:NAMED_VOTERS]]
        verb = "has" if len(linked) == 1 else "have"
        link = "a link to" if self._graph.arcs is None else "such a link with"
        return (
            f"{len(linked)} of the {counted(asked, 'node')} nearest to {self._labels[ends[end]]} "
            f"by attributes {verb} {link} {self._labels[ends[1 - end]]}: "
            + ", ".join(names + ["…"] * (len(linked) > len(names)))
        )


def _in_common(columns: list[Column], ends: np.ndarray, cosines: np.ndarray) -> list[str]:
    same, others = list[str](), list[str]()
    for column, cosine in zip(columns, cosines.tolist(), strict=True):
        if cosine <= 0 or len(same) + len(others) == _MOST_COLUMNS:
            continue
        name = _shown(column.name)
        if column.words is not None:
            words = [_shown(word) for word in _shared_words(column, ends)]
            if not words:
                continue
            if column.type == "category":
                same.append(f"{name} ({words[0]})")
            elif column.type == "tags":
                others.append(f"shared {name} ({_joined(words)})")
            else:
                others.append(f"both mention {_joined([f'“{word}”' for word in words])}")
        elif column.type == "number" and cosine >= _CLOSE_NUMBERS:
            if column.numbers is None:
                others.append(f"similar {name}")
            elif (values := column.numbers[ends])[0] == values[1]:
                same.append(f"{name} ({values[0]:.10g})")
            else:
                others.append(f"similar {name} ({values[0]:.6g} and {values[1]:.6g})")
        elif column.type == "vector" and cosine >= _CLOSE_VECTORS:
            what = "attributes" if len(columns) == 1 else name
            others.append(f"similar {what} (cosine {cosine:.2f})")
    return [f"same {_joined(same)}", *others] if same else others


def _shared_words(column: Column, ends: np.ndarray) -> list[str]:
    """Those that add most to the cosine. A phrase stands for the words in it."""
    assert column.words is not None
    values = column.values
    first, second = (slice(*values.indptr[end : end + 2]) for end in ends.tolist())
    shared, *places = np.intersect1d(
        values.indices[first], values.indices[second], assume_unique=True, return_indices=True
    )
    products = values.data[first][places[0]] * values.data[second][places[1]]
    shared = shared[np.argsort(-products, kind="stable")]
    # What most rows have, most pairs have in common, linked or not.
    shared = shared[column.counts[shared] <= _COMMON_SHARE * column.filled_rows]
    words = [column.words[k] for k in shared[:12]]
    if column.type != "text":
        return words[:_MOST_WORDS]
    chosen = list[str]()
    for word in words:
        phrase = next(
            (other for other in words if word in other.split(" ") and other != word), word
        )
        if set(phrase.split()).isdisjoint(" ".join(chosen).split()):
            chosen.append(phrase)
    return chosen[:_MOST_WORDS]


def _shown(text: str) -> str:
    return shortened(printable(text), _LONGEST_WORD)


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
