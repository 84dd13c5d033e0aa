"""Everything that speaks for a link between two nodes, as plain data."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from oodlink.data.holdouts import whole_nodes
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.holdouts.whole_nodes import new_nodes
from oodlink.features.relations.paths import rule_paths
from oodlink.features.relations.reasons import RuleReasons
from oodlink.features.structure.evidence import Basis, unseen_hubs
from oodlink.graph import Graph
from oodlink.graph.directed import with_other_sign
from oodlink.graph.labels import arrow, display_name_of, name_of
from oodlink.graph.links import are_known, undirected, without_links
from oodlink.io.readers.cells import shown
from oodlink.kernels.closest_lookalikes import CLOSEST, lookalike_votes, similarities
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.short_paths import shared_neighbors, three_step_paths
from oodlink.kernels.shortest_paths import shortest_paths
from oodlink.kernels.shortlist import NOBODY
from oodlink.kernels.similarity_rows import POWERS
from oodlink.kernels.weighted_overlaps import WeightedIndex, weighted_index
from oodlink.models.base import LinkModel, as_seen_by
from oodlink.prediction.explanation_text import explanation_text
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.reasons import Reasons
from oodlink.utils.errors import InputError

LISTED_PATHS = 5
_OF_READABLE_NAMES = "display_name", "path_names"


@dataclass(frozen=True)
class Neighbor:
    name: str
    degree: int
    display_name: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class SimilarNode:
    name: str
    similarity: float
    links_to_other_end: bool
    display_name: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Rule:
    """A path with arrows and relations. Such paths came with such a link in `held` cases."""

    path: str
    record: str
    held: int
    cases: int


@dataclass(frozen=True, kw_only=True)
class End:
    """One of the two nodes, and what its look-alikes say about the other.

    Attributes:
        display_name: If the graph has readable names, this node's, or else its `name` again.
        side: 1 or 2 in a bipartite graph.
        lookalikes: The ten most similar nodes but for the other end, or as many as there are.
        closest: Their number, together with those that tie with the tenth.
        linked: How many of the `closest` link to the other end.
        weighted_shares: The share of all look-alikes that link to the other end, each weighted by
            its similarity to the power of the key. Empty unless the model takes these as inputs.
    """

    name: str
    display_name: str | None = field(default=None, repr=False)
    side: int | None
    degree: int
    lookalikes: tuple[SimilarNode, ...]
    closest: int
    linked: int
    weighted_shares: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """The evidence for one link. `str` gives it as text for a terminal.

    Attributes:
        source, target: The two nodes, each with its `name`, `degree` and `lookalikes`.
        probability, reason: As in the rows of a prediction.
        missing: The share of true links that `probability` assumes the graph to lack.
        is_edge: Whether the link is known. All else then describes the graph without it.
        basis: What the model goes by, or `context` if it cannot tell. The rest is context.
        shared_neighbors: All of them, those with the fewest links first.
        paths: The two inner nodes of a few of the `path_count` three-step paths.
        path_names: The same by their readable names, if the graph has any.
        distance: None between components.
        relation: The link's, in a typed graph.
        rules: In a directed or typed graph, the best rules whose paths join the two nodes. The
            other evidence is then that of the undirected graph.
    """

    source: End
    target: End
    probability: float
    missing: float
    is_edge: bool
    reason: str
    basis: str
    shared_neighbors: tuple[Neighbor, ...]
    path_count: int
    paths: tuple[tuple[str, str], ...]
    path_names: tuple[tuple[str, str], ...] | None = field(default=None, repr=False)
    distance: int | None
    relation: str | None = None
    rules: tuple[Rule, ...] | None = None
    _assumption: str = field(default=RANDOM.assumption, repr=False)
    _arrow: str = field(default="–", repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Holds only what JSON can."""
        unused = ["_assumption", "_arrow", *["relation", "rules"] * (self.rules is None)]
        return _with_lists({name: v for name, v in asdict(self).items() if name not in unused})

    def __str__(self) -> str:
        return explanation_text(self, self._assumption, self._arrow)

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """For notebooks."""
        printer.text(str(self))


def explain_link(
    fitted: FittedModel,
    graph: Graph,
    source: int,
    target: int,
    missing: float,
    relation: int | None = None,
) -> Explanation:
    """An edge is explained as it would be if it were missing."""
    graph, link = as_seen_by(fitted.model, graph), np.array([[source, target]], np.int32)
    if graph.arcs is not None:
        link = _with_relation(fitted, graph, link, relation)
        source, target = link[0, :2].tolist()
    if is_edge := bool(are_known(graph, link)[0]):
        graph = without_links(graph, link)
    (probability,) = fitted.probabilities_of(link, graph, missing)
    assert fitted.calibration is not None
    more: dict[str, Any] = {"_assumption": fitted.calibration.holdout.assumption}
    if fitted.calibration.of_new_nodes and new_nodes(graph)[link[0, :2]].any():
        more["_assumption"] = whole_nodes.ASSUMPTION
    if (arcs := graph.arcs) is None:
        found = explain_pair(fitted.model, graph, source, target, probability, missing, is_edge)
        return replace(found, **more)
    reasons, wording = Reasons(fitted.model, graph, link), RuleReasons(graph, link)
    [paths] = rule_paths(graph, link, LISTED_PATHS)
    more["rules"] = tuple(Rule(*wording.parts(path), path.held, path.cases) for path in paths)
    more["relation"], more["_arrow"] = arcs.name_of(link[0, 2]) or None, arrow(graph, link[0, 2])
    plain = without_links(undirected(graph), link[:, :2])
    found = explain_pair(LinkModel(), plain, source, target, probability, missing, is_edge)
    return replace(found, reason=reasons[0], basis=reasons.basis.value, **more)


def _with_relation(
    fitted: FittedModel, graph: Graph, pair: np.ndarray, relation: int | None
) -> np.ndarray:
    """Unless one is given, the likeliest that the pair lacks, or else one that it has."""
    arcs = graph.arcs
    assert arcs is not None
    relations = np.arange(arcs.num_relations) if relation is None else [relation]
    links = np.column_stack([pair.repeat(len(relations), axis=0), relations]).astype(np.int32)
    if relation is None and not arcs.keep_to_kinds(links).any():
        links = links[:, [1, 0, 2]]
    source, target = (shown(name_of(graph, end)) for end in pair[0])
    if len(links := links[arcs.keep_to_kinds(links)]) == 0:
        raise InputError(
            f"No such link in the graph leads from a node like {source} to one like {target}. "
            "Check the order of the two, and the relation."
        )
    if arcs.is_signed and not are_known(graph, links).all():
        links = links[~are_known(graph, with_other_sign(links))]
        if len(links) == 0:
            raise InputError(
                f"The link from {source} to {target} has the other sign already. Leave out the "
                "relation to explain that one."
            )
    odds = fitted.probabilities_of(links, graph, 0.1) - are_known(graph, links)
    return links[[odds.argmax()]]


def explain_pair(
    model: LinkModel,
    graph: Graph,
    source: int,
    target: int,
    probability: float,
    missing: float,
    is_edge: bool,
) -> Explanation:
    """The two nodes must be unlinked in `graph`: for a known link, hide it and set `is_edge`."""
    pair = np.array([[source, target]], np.int32)
    reasons, index = Reasons(model, graph, pair), weighted_index(graph)
    reason = reasons[0]
    shared = shared_neighbors(graph, pair, max(int(graph.degrees[pair].min()), 1)).named[0]
    paths = three_step_paths(graph, pair, LISTED_PATHS, unseen_hubs(reasons.basis, graph))
    # A search that may scan every arc from both ends gives the true distance.
    (distance,), _ = shortest_paths(graph, pair, budget=8 * graph.num_edges)
    inner = [(u, z) for u, z in paths.named[0] if u != NOBODY]
    path_names = tuple((display_name_of(graph, u), display_name_of(graph, z)) for u, z in inner)
    return Explanation(
        source=_end(reasons.basis, graph, index, source, target),
        target=_end(reasons.basis, graph, index, target, source),
        probability=float(probability),
        missing=float(missing),
        is_edge=bool(is_edge),
        reason=reason,
        basis=reasons.basis.value,
        shared_neighbors=tuple(
            Neighbor(name_of(graph, z), int(graph.degrees[z]), _display_name(graph, z))
            for z in shared[shared != NOBODY]
        ),
        path_count=int(paths.counts[0]),
        paths=tuple((name_of(graph, u), name_of(graph, z)) for u, z in inner),
        path_names=None if graph.display_names is None else path_names,
        distance=int(distance) if np.isfinite(distance) else None,
    )


def _end(basis: Basis, graph: Graph, index: WeightedIndex, node: int, other: int) -> End:
    pair = np.array([[node, other]], np.int32)
    similarity, votes = similarities(index, node), lookalike_votes(index, pair, 1)
    similarity[other] = 0
    alike = np.flatnonzero(similarity)
    closest = alike[np.argsort(-similarity[alike], kind="stable")[:CLOSEST]]
    links = np.isin(closest, graph.neighbors(other))
    shares = {}
    if basis is Basis.LOOKALIKES:
        seen = lookalike_evidence(index, pair).shares[:, 0, 0]
        shares = {str(power): _plain(share) for power, share in zip(POWERS, seen, strict=True)}
    return End(
        name=name_of(graph, node),
        display_name=_display_name(graph, node),
        side=None if graph.sides is None else 1 + int(graph.sides[node]),
        degree=int(graph.degrees[node]),
        lookalikes=tuple(
            SimilarNode(
                name_of(graph, z), _plain(similarity[z]), bool(is_linked), _display_name(graph, z)
            )
            for z, is_linked in zip(closest, links, strict=True)
        ),
        closest=int(votes.closest[0]),
        linked=int(votes.linked[0]),
        weighted_shares=shares,
    )


def _display_name(graph: Graph, node: int) -> str | None:
    return None if graph.display_names is None else display_name_of(graph, node)


def _plain(value: np.float32) -> float:
    # By way of its text, a float32 0.1 stays 0.1.
    return float(str(value))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        kept = (key for key in value if value[key] is not None or key not in _OF_READABLE_NAMES)
        return {key: _with_lists(value[key]) for key in kept}
    return list(map(_with_lists, value)) if isinstance(value, tuple) else value
