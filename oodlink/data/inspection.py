"""A graph's statistics, with advice on which model and sampler suit it. It needs no torch."""

from dataclasses import dataclass

import numpy as np

from oodlink.data.counts import own_nodes, what_training_lacks
from oodlink.data.samplers import suitable_sampler
from oodlink.graph import Graph
from oodlink.graph.connectivity import components, has_odd_cycle
from oodlink.graph.labels import name_of, printable
from oodlink.graph.pairs import choose_rows
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.utils.wording import counted

_PROBED_EDGES = 20_000
_HUBS_SHOWN, _RELATIONS_SHOWN = 5, 12
# Under this, a sample of a tenth has too little to learn from.
_FEW_EDGES_TO_SAMPLE = 10_000


@dataclass(frozen=True)
class Hub:
    name: str
    links: int


@dataclass(frozen=True)
class Relation:
    """`name` is empty if links have only a direction. `mutual` links are there both ways."""

    name: str
    links: int
    sources: int
    targets: int
    mutual: int
    is_symmetric: bool

    def line(self) -> str:
        ways = (
            "symmetric" if self.is_symmetric else f"{self.mutual / max(self.links, 1):.0%} mutual"
        )
        ends = f"from {counted(self.sources, 'node')} to {self.targets:,}"
        sizes = f"{counted(self.links, 'link')} {ends}, {ways}"
        return f"{printable(self.name)}: {sizes}" if self.name else sizes


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """The statistics of a graph that `oodlink inspect` prints.

    Attributes:
        most_linked: The nodes of highest degree. A placeholder such as NA tends to show up here.
        largest_component: Its number of nodes. Each isolated node counts as a component.
        edges_in_triangles: The share of edges whose ends have a common neighbour.
        sides: The number of nodes on each side, if the graph was read as bipartite.
        looks_bipartite: It has sides, or it has cycles and none of them is odd.
        relations: Of a directed or typed graph, the largest first.
        kinds: If the relations keep to kinds of node, each kind's most linked node and its size.
    """

    nodes: int
    edges: int
    density: float
    degrees: dict[str, float]
    most_linked: list[Hub]
    isolated_nodes: int
    components: int
    largest_component: int
    edges_in_triangles: float
    has_times: bool
    sides: list[int] | None
    looks_bipartite: bool
    model: str
    sampler: str
    advice: list[str]
    relations: list[Relation]
    kinds: dict[str, int]

    def lines(self) -> list[str]:
        degrees = ", ".join(f"{name} {value:,.6g}" for name, value in self.degrees.items())
        shape = "looks so" if self.looks_bipartite else "no"
        if self.sides:
            shape = f"yes, {self.sides[0]:,} and {self.sides[1]:,} nodes"
        facts = {
            "Nodes": f"{self.nodes:,}, of which {self.isolated_nodes:,} are isolated",
            "Edges": f"{self.edges:,}, of which {self.edges_in_triangles:.0%} are in a triangle",
            "Density": f"{self.density:.3g}",
            "Degrees": degrees,
            "Most links": ", ".join(f"{hub.name!r} ({hub.links:,})" for hub in self.most_linked),
            "Components": f"{self.components:,}; the largest has {self.largest_component:,} nodes",
            "Bipartite": shape,
            "Model": self.model,
            "Sampler": self.sampler,
        }
        if self.kinds:
            sizes = [f"{size:,} like {name!r}" for name, size in self.kinds.items()]
            facts["Kinds"] = ", ".join(sizes[:_HUBS_SHOWN] + ["…"] * (len(sizes) > _HUBS_SHOWN))
        lines = [relation.line() for relation in self.relations[:_RELATIONS_SHOWN]]
        if more := len(self.relations) - len(lines):
            lines.append(f"and {more:,} more, which --json lists")
        titles = [
            "Relations" if lines and self.relations[0].name else "Directed",
            *[""] * len(lines),
        ]
        return [
            f"{name:<12}{value}"
            for name, value in (*facts.items(), *zip(titles, lines, strict=False))
        ]


def _kinds(graph: Graph) -> dict[str, int]:
    if graph.arcs is None or not graph.arcs.kinds.any():
        return {}
    by_degree = np.argsort(-graph.degrees, kind="stable")[: np.count_nonzero(graph.degrees)]
    _, firsts, sizes = np.unique(graph.arcs.kinds[by_degree], return_index=True, return_counts=True)
    return {name_of(graph, by_degree[firsts[k]]): int(sizes[k]) for k in np.argsort(-sizes)}


def _relations(graph: Graph) -> list[Relation]:
    if (arcs := graph.arcs) is None:
        return []
    rows, count = arcs.rows, arcs.num_relations
    ends = (np.unique(rows[:, k].astype(np.int64) * count + rows[:, 2]) % count for k in (0, 1))
    sizes = [np.bincount(relations, minlength=count).tolist() for relations in ends]
    columns = arcs.counts.tolist(), *sizes, arcs.mutual.tolist(), arcs.is_symmetric.tolist()
    return sorted(map(Relation, arcs.relations or [""], *columns), key=lambda found: -found.links)


def _most_linked(graph: Graph) -> list[Hub]:
    nodes = np.argsort(-graph.degrees.astype(np.int64), kind="stable")[:_HUBS_SHOWN]
    names = nodes if graph.names is None else graph.names[nodes]
    return list(map(Hub, map(str, names), graph.degrees[nodes].tolist()))


def inspect_graph(graph: Graph, columns_are_disjoint: bool = False) -> Inspection:
    """Compute a graph's statistics, and the advice that follows from them.

    `columns_are_disjoint` says that no name was in both of the file's endpoint columns.
    Nodes that only a node table has are left out.
    """
    if len(own := own_nodes(graph)) < graph.num_nodes:
        graph = graph.subgraph(own)
    degrees, sizes = graph.degrees, np.bincount(components(graph))
    probed = choose_rows(graph.edges, _PROBED_EDGES, np.random.default_rng(0))
    in_triangles = float(np.mean(common_neighbors(graph, probed) > 0))
    has_cycles = graph.num_edges > graph.num_nodes - len(sizes)
    # A forest has no odd cycle either, which says nothing about its nodes being of two kinds.
    is_two_sided = columns_are_disjoint or (
        has_cycles and not in_triangles and not has_odd_cycle(graph)
    )
    looks_bipartite, sampler = graph.sides is not None or is_two_sided, suitable_sampler(graph, 0.1)

    advice, model = [], "lookalike"
    if lack := what_training_lacks(graph):
        model = "pretrained"
        advice.append(f"{lack} to learn from: use {model}, or a model fitted to a larger graph.")
    elif graph.num_edges < _FEW_EDGES_TO_SAMPLE:
        advice.append("The graph is small: train on all of it.")
    elif sampler == "walk":
        advice.append(
            "A uniform sample of a tenth of the nodes keeps too few neighbours: use --sampler walk."
        )
    else:
        advice.append(
            "A uniform sample of a tenth of the nodes keeps enough neighbours to train on."
        )
    kinds = _kinds(graph)
    if graph.sides is None and looks_bipartite and not kinds:
        fix = "use" if columns_are_disjoint else "put each kind in its own column and use"
        advice.append(
            f"If the nodes are of two kinds, {fix} --bipartite. Otherwise negatives include pairs "
            "of one kind, which are easy and make every model look better than it is."
        )
    if graph.times is not None:
        advice.append(
            "Edges have times: `forecast` finds future links, and `predict` missing ones."
        )

    spread = {
        "min": degrees.min(),
        "median": np.median(degrees),
        "mean": degrees.mean(),
        "max": degrees.max(),
    }
    return Inspection(
        nodes=graph.num_nodes,
        edges=graph.num_edges,
        density=graph.density,
        degrees={name: round(float(value), 2) for name, value in spread.items()},
        most_linked=_most_linked(graph),
        isolated_nodes=int((degrees == 0).sum()),
        components=len(sizes),
        largest_component=int(sizes.max()),
        edges_in_triangles=in_triangles,
        has_times=graph.times is not None,
        sides=None if graph.sides is None else np.bincount(graph.sides, minlength=2).tolist(),
        looks_bipartite=bool(looks_bipartite),
        model=model,
        sampler=sampler,
        advice=advice,
        relations=_relations(graph),
        kinds=kinds,
    )
