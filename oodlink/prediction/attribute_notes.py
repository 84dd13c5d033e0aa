"""The sentences on the attributes that a prediction goes by, and on nodes without links."""

import numpy as np

from oodlink.data.holdouts.whole_nodes import new_nodes
from oodlink.models.attribute_use import named, weights_in
from oodlink.models.base import LinkModel
from oodlink.prediction.scope import Scope
from oodlink.utils.wording import counted


def column_notes(model: LinkModel) -> list[str]:
    if not (use := model._attribute_use):
        return []
    helped = list(weights_in(use))
    idle = [name for name in use if name not in helped]
    if not helped:
        return [f"No attribute helped in validation, so the model does not use {named(idle)}."]
    order = ", the most useful first" * (len(helped) > 1)
    others = [f"It leaves out {named(idle)}, which did not."] * bool(idle)
    return [
        f"The model uses the attributes that helped in validation{order}: {named(helped)}.",
        *others,
    ]


def unlinked_node_notes(scope: Scope, links: np.ndarray) -> list[str]:
    graph, found = scope.graph, []
    is_blank = graph.degrees == 0
    if graph.attributes is not None:
        is_blank &= ~graph.attributes.is_described
    if blank := int(is_blank[np.unique(links[:, :2])].sum()):
        has = "has" if blank == 1 else "have"
        found.append(
            f"{counted(blank, 'node')} in these rows {has} neither links nor useful attributes, so "
            "those rows rest on popularity alone."
        )
    is_new = new_nodes(graph)
    if is_new.any() and not scope.per_node and scope.nodes is None:
        found.append(
            f"The top of the whole graph leaves out the {counted(int(is_new.sum()), 'new node')} "
            "without links. Ask for their rows with --nodes or --per-node."
        )
    elif graph.arcs is not None:
        asked = scope.nodes if scope.queries is None else scope.queries.nodes
        is_kindless = is_new & (graph.arcs.kinds < 0)
        if count := int(is_kindless[slice(None) if asked is None else np.unique(asked)].sum()):
            found.append(
                f"No rows are listed for {counted(count, 'new node')} of a kind that no linked "
                "node is known to have (--kind-column)."
            )
    return found
