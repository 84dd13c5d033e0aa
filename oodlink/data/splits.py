"""Training, validation and test splits made by hiding edges. A split that leaks is refused."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oodlink.graph import Graph, require_graph, window_of
from oodlink.graph.links import are_known, as_links, canonical, distinct_links, keep_links, links_of
from oodlink.graph.pairs import first_repeat
from oodlink.utils.arguments import (
    as_array,
    frozen,
    read_only,
    require_generator,
    require_number,
    require_type,
)
from oodlink.utils.errors import InputError


@dataclass(frozen=True, eq=False)
class LinkTask:
    """An observed graph, with pairs that are links and pairs that are not.

    A pair that is an edge of `graph`, a self-loop, or listed twice is refused. `hide_edges` gives
    a graph and positives, and `sample_non_edges` gives negatives.

    Attributes:
        graph: All that a model may see.
        positives: `[count, 2]` true links, none of which is in `graph`.
        negatives: `[count, 2]` true non-links.
        rivals: If each positive is ranked against negatives of its own: a row per positive of
            places in `negatives`, padded with -1.
    """

    graph: Graph
    positives: np.ndarray
    negatives: np.ndarray
    rivals: np.ndarray | None = None

    def __post_init__(self) -> None:
        require_graph(self.graph)
        for name in ("positives", "negatives"):
            pairs = read_only(as_links(self.graph, getattr(self, name), name).copy())
            object.__setattr__(self, name, pairs)
            if len(pairs) == 0:
                raise InputError(f"A task needs {name}, but has none. Use a larger graph.")
            # In a forecast, an edge of the past may or may not be active again.
            is_leak = are_known(self.graph, pairs) & (window_of(self.graph) is None)
            for faulty, fault in (
                (pairs[:, 0] == pairs[:, 1], "a self-loop"),
                (is_leak, "an edge of the observed graph"),
            ):
                if faulty.any():
                    i, j = pairs[faulty][0, :2]
                    raise InputError(f"The pair ({i}, {j}) is among the {name}, but is {fault}.")
        if repeat := first_repeat(canonical(self.graph, self.pairs)):
            raise InputError(f"The pair {repeat} occurs twice among the positives and negatives.")
        if self.rivals is not None:
            object.__setattr__(self, "rivals", self._checked_rivals(self.rivals))

    def _checked_rivals(self, given: np.ndarray) -> np.ndarray:
        allowed = "a row of places in negatives for each positive, padded with -1"
        rivals = as_array("rivals", given, allowed)
        fits = rivals.ndim == 2 and len(rivals) == len(self.positives) and rivals.dtype.kind == "i"
        if not (fits and ((rivals >= -1) & (rivals < len(self.negatives))).all()):
            raise InputError(f"rivals must hold {allowed}.")
        return frozen(rivals)

    @property
    def pairs(self) -> np.ndarray:
        """The positives, then the negatives."""
        return np.concatenate([self.positives, self.negatives])

    def sizes(self) -> dict[str, int]:
        """The counts of `nodes`, `observed_edges`, `positives` and `negatives`."""
        counts = {"positives": len(self.positives), "negatives": len(self.negatives)}
        return {"nodes": self.graph.num_nodes, "observed_edges": len(links_of(self.graph))} | counts


@dataclass(frozen=True, eq=False)
class Split:
    """The training, validation and test tasks of one experiment.

    A pair that is in two parts, or is held out and yet an edge of a training graph, is refused.

    Attributes:
        train: One task per fold. All have the nodes of `validation.graph`.
        validation: Chooses checkpoints, thresholds and configurations.
        tests: A task per scenario. A test on the training graph has the very same `Graph` object
            as `validation`; any other graph counts as having other nodes.
    """

    train: Sequence[LinkTask]
    validation: LinkTask
    tests: Mapping[str, LinkTask] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_tasks("train", self.train)
        require_task("validation", self.validation)
        require_type("tests", self.tests, Mapping, "a dict of LinkTasks by scenario")
        for scenario, task in self.tests.items():
            require_task(f"tests[{scenario!r}]", task)
        object.__setattr__(self, "train", list(self.train))
        object.__setattr__(self, "tests", dict(self.tests))

        graph = self.validation.graph
        if not self.train or any(fold.graph.num_nodes != graph.num_nodes for fold in self.train):
            raise InputError("train must hold one or more tasks on the validation graph's nodes.")
        on_same_graph = [task for task in self.tests.values() if task.graph is graph]
        held_out = np.concatenate([task.pairs for task in (self.validation, *on_same_graph)])
        trained_on = distinct_links(graph, np.concatenate([fold.pairs for fold in self.train]))
        if repeat := first_repeat(canonical(graph, np.concatenate([held_out, trained_on]))):
            raise InputError(f"The pair {repeat} is in two parts of the split.")
        if any(are_known(fold.graph, held_out).any() for fold in self.train):
            raise InputError("A validation or test pair is an edge of a training graph.")

    def sizes(self) -> dict[str, Any]:
        """Each task's `LinkTask.sizes`, under `train`, `validation` and `tests`."""
        return {
            "train": [fold.sizes() for fold in self.train],
            "validation": self.validation.sizes(),
            "tests": {scenario: task.sizes() for scenario, task in self.tests.items()},
        }


def require_task(name: str, task: object) -> None:
    require_type(name, task, LinkTask, "a LinkTask")


def require_tasks(name: str, tasks: Sequence[LinkTask]) -> None:
    require_type(name, tasks, Sequence, "a list of LinkTasks")
    for place, task in enumerate(tasks):
        require_task(f"{name}[{place}]", task)


def hide_edges(graph: Graph, share: float, rng: np.random.Generator) -> tuple[Graph, np.ndarray]:
    """Take a random share of the edges out of a graph, to serve as a task's positives.

    Args:
        share: From 0 to 1. The number of edges is rounded.
        rng: Such as `np.random.default_rng(0)`.

    Returns:
        The observed graph, which keeps all nodes, and the `[count, 2]` hidden edges, shuffled.
        In a directed graph they are links, as `[count, 3]` ids of `source, target, relation`.
    """
    require_graph(graph)
    require_number("share", share, highest=1)
    require_generator(rng)
    links = len(links_of(graph))
    return hide_rows(graph, rng.choice(links, round(share * links), replace=False))


def hide_folds(
    graph: Graph, folds: int, rng: np.random.Generator
) -> Iterator[tuple[Graph, np.ndarray]]:
    """Hide each of `folds` equal parts of the edges in turn, so that every edge is hidden once."""
    for rows in np.array_split(rng.permutation(len(links_of(graph))), folds):
        yield hide_rows(graph, rows)


def hide_rows(graph: Graph, rows: np.ndarray) -> tuple[Graph, np.ndarray]:
    """Hide the edges at these rows of `links_of`. Returns the observed graph, and the edges."""
    keep = np.ones(len(links := links_of(graph)), bool)
    keep[rows] = False
    return keep_links(graph, keep), links[rows]
