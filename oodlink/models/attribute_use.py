"""Which columns of a node table a model goes by, and how another table differs from them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from oodlink.graph import Graph
from oodlink.graph.attributes import COLUMN_TYPES
from oodlink.graph.labels import printable, shortened
from oodlink.utils.errors import InputError

_MOST_NAMED = 8


class ColumnUse(NamedTuple):
    """A column that did not help has the weight 0. Only a vector's `width` is kept."""

    type: str
    weight: float
    width: int | None = None

    @property
    def description(self) -> str:
        return self.type if self.width is None else f"vector of {self.width:,}"


# By the column's name, the most useful first.
AttributeUse = Mapping[str, ColumnUse]


def columns_of(graph: Graph) -> dict[str, ColumnUse]:
    """All that the graph has, with the weight 1."""
    return {
        c.name: ColumnUse(c.type, 1.0, c.values.shape[1] if c.type == "vector" else None)
        for c in (graph.attributes.table.columns if graph.attributes else ())
    }


def weights_in(use: AttributeUse | None) -> dict[str, float]:
    return {name: column.weight for name, column in (use or {}).items() if column.weight > 0}


def seen_with(use: AttributeUse | None, graph: Graph) -> Graph:
    """The graph with only these columns counting. Refuses one that lacks any of them."""
    weights, given = weights_in(use), columns_of(graph)
    use = use or {}
    lacking = [name for name in weights if name not in given]
    changed = [n for n in weights if n in given and given[n].description != use[n].description]
    if lacking and graph.attributes is None:
        raise InputError(
            f"The model was trained with the node attributes {named(lacking)}. Give the node "
            "table with --attributes, or fit a model without one."
        )
    if lacking or changed:
        faults = [f"lacks {named(lacking)}"] if lacking else []
        faults += [
            f"has {named([name])} as a {given[name].description}, not a {use[name].description}"
            for name in changed
        ]
        others = [name for name in given if name not in use]
        raise InputError(
            f"The node table differs from the one that the model was trained with: it "
            f"{', and '.join(faults + [f'adds {named(others)}'] * bool(others))}. Give it the same "
            "columns, read in the same way (see --attribute-types), or fit a model to this table."
        )
    if graph.attributes is None or graph.attributes.weights == weights:
        return graph
    return replace(graph, attributes=graph.attributes.weighted(weights))


def named(columns: list[str]) -> str:
    names = [repr(shortened(printable(name))) for name in columns[:_MOST_NAMED]]
    names += [f"{len(columns) - _MOST_NAMED:,} more"] * (len(columns) > _MOST_NAMED)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def use_from(stored: Any) -> AttributeUse | None:
    """From the lists that JSON made of it."""
    if stored is None:
        return None
    use = {str(name): ColumnUse(*values) for name, *values in stored}
    if not all(c.type in COLUMN_TYPES and 0 <= c.weight < math.inf for c in use.values()):
        raise InputError("its attributes have unknown types or impossible weights.")
    return use
