"""Predicted links among the known ones, as a network that a viewer can open."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from oodlink.features.attributes.reasons import NAMED_VOTERS
from oodlink.features.relations.paths import rule_paths
from oodlink.features.structure.evidence import Basis, PairEvidence
from oodlink.graph import Graph, is_of_senders
from oodlink.graph.graph import count_nodes
from oodlink.graph.labels import Labels, display_names_of, name_of
from oodlink.graph.links import are_known, first_rows, keys_of, links_of
from oodlink.io.writers.graphml import Network
from oodlink.models.base import LinkModel
from oodlink.prediction.reasons import Reasons, attribute_votes, basis_of

# Cytoscape draws a network unasked up to 100,000 nodes and edges together.
MAX_KNOWN_LINKS = 50_000
_ROWS_WITH_EVIDENCE, _RULES = 2000, 3


def prediction_network(
    model: LinkModel,
    graph: Graph,
    links: np.ndarray,
    values: dict[str, np.ndarray],
    notes: Sequence[str],
) -> Network:
    """`links` are best first, and `values` has a number for each. A repeated one is kept once."""
    firsts = first_rows(graph, links)
    links, known = links[firsts], links_of(graph)
    reasons = Reasons(model, graph, links)
    places, contents = _known_links(model, graph, links)
    # A forecast may list a known pair. Two edges would hide each other, or be merged.
    places = places[~np.isin(keys_of(graph, known[places]), keys_of(graph, links))]
    # A sender and its receiver are one node.
    count = count_nodes(graph)
    nodes = np.unique(np.vstack([links, known[places]])[:, :2] % count)

    def edges(rows: np.ndarray, status: str) -> dict[str, Any]:
        sources, targets = np.searchsorted(nodes, rows[:, :2].T % count)
        columns = {"source": sources, "target": targets, "status": [status] * len(rows)}
        # oodlink's reader takes this for a label, and warns if it is given the file as a graph.
        return columns | {"observed": are_known(graph, rows)} | _relations(graph, rows)

    predicted = edges(links, "predicted") | {"reason": reasons}
    predicted |= {name: column[firsts] for name, column in values.items()}
    given = edges(known[places], "known")
    if (weights := (graph.arcs or graph).weights) is not None:
        given["weight"] = weights[places]
    is_directed = not graph.arcs.is_symmetric.all() if graph.arcs else is_of_senders(graph)
    about = {"contents": contents, "notes": "\n".join(notes)}
    return Network(_nodes(graph, nodes), [predicted, given], is_directed, about)


def _nodes(graph: Graph, nodes: np.ndarray) -> dict[str, Any]:
    labels, names, count = Labels(graph), display_names_of(graph, nodes), count_nodes(graph)
    ids = [name_of(graph, node) for node in nodes]
    columns = {
        "id": [name + labels.side_mark(node) for name, node in zip(ids, nodes, strict=True)],
        # Gephi shows the label. Cytoscape shows the name, and keeps no element's id.
        "label": names,
        "name": names,
        "node_id": ids,
        "degree": np.bincount(links_of(graph)[:, :2].ravel() % count, minlength=count)[nodes],
    }
    if graph.node_kinds is not None:
        columns["kind"] = graph.node_kinds[nodes]
    if graph.sides is not None and not is_of_senders(graph):
        columns["side"] = 1 + graph.sides[nodes]
    return columns


def _relations(graph: Graph, links: np.ndarray) -> dict[str, np.ndarray]:
    if (arcs := graph.arcs) is None or arcs.relations is None:
        return {}
    columns = {"relation": np.array(arcs.relations, object)[links[:, 2]]}
    # NetworkX refuses a file in which only some edges have a direction.
    is_mixed = arcs.is_symmetric.any() and not arcs.is_symmetric.all()
    return columns | ({"symmetric": arcs.is_symmetric[links[:, 2]]} if is_mixed else {})


def _known_links(model: LinkModel, graph: Graph, links: np.ndarray) -> tuple[np.ndarray, str]:
    """The places of those that go into the network, and a sentence that says which they are."""
    known = links_of(graph)
    if len(known) <= MAX_KNOWN_LINKS:
        return np.arange(len(known)), f"The predicted links, and all {len(known):,} known links."
    # The first row that needs each node. A link is needed once both of its ends are.
    needed_by = np.full(graph.num_nodes, len(links))
    np.minimum.at(needed_by, links[:, :2], np.arange(len(links))[:, None])
    for row, nodes in _evidence(model, graph, links[:_ROWS_WITH_EVIDENCE]):
        needed_by[nodes] = np.minimum(needed_by[nodes], row)
    rows = needed_by[known[:, :2]].max(axis=1)
    needed = np.flatnonzero(rows < len(links))
    places = np.sort(needed[np.argsort(rows[needed], kind="stable")[:MAX_KNOWN_LINKS]])
    of_rows = f" of the first {_ROWS_WITH_EVIDENCE:,}" * (len(links) > _ROWS_WITH_EVIDENCE)
    cut = ", for as many of the likeliest as fit" * (len(places) < len(needed))
    return places, (
        f"The predicted links, and {len(places):,} of the {len(known):,} known links: those among "
        f"the predicted links' ends and the nodes in the evidence{of_rows}{cut}. Degrees are those "
        "of the whole graph."
    )


def _evidence(model: LinkModel, graph: Graph, links: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """Rows, with nodes that their reasons name or that lie on a short path between their ends."""
    for row, votes in enumerate(attribute_votes(model, graph, links)):
        yield row, votes.linked[:NAMED_VOTERS]
    if graph.arcs is not None:
        for row, paths in enumerate(rule_paths(graph, links, _RULES)):
            yield row, [node for path in paths for node in path.nodes]
        return
    # The paths show what a look-alike has in common with the node that it is like.
    for kind in {basis_of(model), Basis.PATHS}:
        for row, facts in enumerate(PairEvidence(kind, graph, links).facts()):
            inner = [node for path in facts.path_nodes for node in path]
            yield row, [*facts.linked_nodes, *facts.shared_nodes, *inner]
