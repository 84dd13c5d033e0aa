"""`Arcs`: the direction and the relation of each link, beside a graph's undirected edges."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from oodlink.graph.events import Events
from oodlink.kernels.pair_keys import NODE_BITS, link_keys, pair_keys
from oodlink.utils.errors import InputError

MOST_RELATIONS, MOST_NODES = 2000, 2**NODE_BITS
SIGNS = ("negative", "positive")


@dataclass(frozen=True, eq=False)
class Arcs:
    """The links of a directed or typed graph.

    Attributes:
        rows: `[count, 3]` of `source, target, relation`, each link once, sorted by source, relation
            and target. In a symmetric relation the lower id is the source.
        relations: The name of each relation. None if the links have a direction and no more.
        is_symmetric: For each relation, whether `a → b` and `b → a` are one link.
        kinds: For each node a number, which tells drugs from diseases. All are 0 unless the
            relations keep to kinds, and then a node without a link has -1.
        end_kinds: `[relations, 2]`: the kind of each relation's sources, and of its targets.
        weights, times, events: As in `Graph`, but for each row.
        non_links: Rows that are known to be no links.
    """

    rows: np.ndarray
    relations: tuple[str, ...] | None
    is_symmetric: np.ndarray
    kinds: np.ndarray
    end_kinds: np.ndarray
    _: KW_ONLY
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    events: Events | None = None
    non_links: np.ndarray | None = None

    @property
    def num_relations(self) -> int:
        return len(self.is_symmetric)

    @property
    def is_signed(self) -> bool:
        return self.relations == SIGNS

    @cached_property
    def keys(self) -> np.ndarray:
        return link_keys(self.rows)

    @cached_property
    def counts(self) -> np.ndarray:
        """The links of each relation."""
        return np.bincount(self.rows[:, 2], minlength=self.num_relations)

    @cached_property
    def mutual(self) -> np.ndarray:
        """The links of each relation whose reverse is one too."""
        is_mutual = self.places_of(self.rows[:, [1, 0, 2]]) >= 0
        return np.bincount(self.rows[is_mutual, 2], minlength=self.num_relations)

    def name_of(self, relation: int) -> str:
        return "" if self.relations is None else self.relations[relation]

    def canonical(self, links: np.ndarray) -> np.ndarray:
        """The same links, with the lower id first where the relation is symmetric."""
        links = links[:, :3]
        is_turned = self.is_symmetric[links[:, 2]] & (links[:, 0] > links[:, 1])
        return np.where(is_turned[:, None], links[:, [1, 0, 2]], links)

    def places_of(self, links: np.ndarray) -> np.ndarray:
        """Each link's place among the rows, or -1."""
        keys = link_keys(self.canonical(links))
        if len(self.rows) == 0:
            return np.full(len(keys), -1)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.rows) - 1)
        return np.where(self.keys[places] == keys, places, -1)

    def keep_to_kinds(self, links: np.ndarray) -> np.ndarray:
        """Whether each link joins two different nodes of the kinds that its relation joins."""
        are_of_kind = self.kinds[links[:, :2]] == self.end_kinds[links[:, 2]]
        return are_of_kind.all(axis=1) & (links[:, 0] != links[:, 1])

    def is_sound_for(self, edges: np.ndarray, nodes: int) -> bool:
        """Whether all arrays fit each other, and a graph with these edges."""
        count, rows = self.num_relations, self.rows
        require_few_enough(nodes, count)
        layouts = [
            (rows, np.int32, (len(rows), 3)),
            (self.is_symmetric, bool, (len(self.relations or [""]),)),
            (self.kinds, np.int32, (nodes,)),
            (self.end_kinds, np.int32, (count, 2)),
            *((a, float, (len(rows),)) for a in (self.weights, self.times) if a is not None),
            *((a, np.int32, (len(a), 3)) for a in [self.non_links] if a is not None),
        ]
        if any(a.dtype != dtype or a.shape != shape for a, dtype, shape in layouts):
            return False
        links = rows if self.non_links is None else np.vstack([rows, self.non_links])
        return bool(
            ((links >= 0) & (links < [nodes, nodes, count])).all()
            and ((self.end_kinds >= 0) & (self.end_kinds < 2 * count)).all()
            and (np.diff(self.keys) > 0).all()
            and np.array_equal(self.canonical(rows), rows)
            and np.array_equal(np.unique(pair_keys(rows)), pair_keys(edges))
            and (self.events is None or len(self.events.starts) == len(rows) + 1)
        )

    def at(self, places: np.ndarray) -> "Arcs":
        """Only the rows at these places."""
        return replace(
            self,
            rows=self.rows[places],
            weights=None if self.weights is None else self.weights[places],
            times=None if self.times is None else self.times[places],
            events=self.events and self.events.of_edges(places),
        )

    def among(self, nodes: np.ndarray) -> "Arcs":
        """Those between `nodes`, of which `nodes[k]` becomes node k."""
        new_ids = np.full(len(self.kinds), -1, np.int32)
        new_ids[nodes] = np.arange(len(nodes))

        def renumbered(links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            links = self.canonical(np.column_stack([new_ids[links[:, :2]], links[:, 2]]))
            places = np.flatnonzero((links >= 0).all(axis=1))
            places = places[np.argsort(link_keys(links[places]))]
            return links[places], places

        rows, places = renumbered(self.rows)
        non_links = None if self.non_links is None else renumbered(self.non_links)[0]
        return replace(self.at(places), rows=rows, kinds=self.kinds[nodes], non_links=non_links)


def require_few_enough(nodes: int, relations: int) -> None:
    if relations > MOST_RELATIONS or nodes > MOST_NODES:
        raise InputError(
            f"a directed graph may have {MOST_NODES:,} nodes and {MOST_RELATIONS:,} relations, but "
            f"this one has {nodes:,} and {relations:,}. Keep the ones that matter."
        )
