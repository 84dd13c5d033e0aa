"""Reads a benchmark's files into the graph to train on and the tests."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oodlink.data.splits import hide_edges
from oodlink.experiments.typed.settings import Benchmark
from oodlink.graph import Graph
from oodlink.graph.directed import typed_graph
from oodlink.graph.links import are_known
from oodlink.io.readers.given_links import read_given_links
from oodlink.io.readers.reading import read_source
from oodlink.io.storage.graphs import load_graph, save_graph
from oodlink.learning.link_tests import LinkTest, drawn_negatives
from oodlink.utils.errors import require_known
from oodlink.utils.seeding import generator

_MOST_TESTED = 5000
_ARRAYS = "links", "other_links", "negatives", "is_ranked", "unknown"


class Tests(NamedTuple):
    """`at_home` is on the graph that models train on, if `test` is on another."""

    training: Graph
    test: LinkTest
    at_home: LinkTest | None = None

    def save(self, folder: Path) -> None:
        save_graph(self.training, folder / "training.npz")
        for name, test in (("test", self.test), ("at_home", self.at_home)):
            if test is not None:
                save_graph(test.graph, folder / f"{name}-graph.npz")
                np.savez(folder / f"{name}.npz", **{key: getattr(test, key) for key in _ARRAYS})

    @classmethod
    def load(cls, folder: Path) -> "Tests":
        def test(name: str) -> LinkTest:
            with np.load(folder / f"{name}.npz") as arrays:
                links, others, negatives, is_ranked, unknown = map(arrays.get, _ARRAYS)
            graph = load_graph(folder / f"{name}-graph.npz")
            return LinkTest(graph, links, others, negatives, bool(is_ranked), int(unknown))

        at_home = test("at_home") if (folder / "at_home.npz").exists() else None
        return cls(load_graph(folder / "training.npz"), test("test"), at_home)


def tests_of(benchmark: Benchmark, seed: int) -> Tests:
    rng = generator(seed, "test")
    if benchmark.part_column is not None:
        test = _by_parts(benchmark)
    elif benchmark.test is not None:
        test = _given(benchmark, benchmark.graph, benchmark.test, benchmark.validation, rng)
    else:
        whole = read_source(benchmark.graph, benchmark.options).graph
        graph, hidden = hide_edges(whole, benchmark.hidden_share, rng)
        links = hidden[:_MOST_TESTED]
        test = LinkTest(graph, links, hidden, drawn_negatives(graph, links, hidden, False, rng))
    if (other := benchmark.train_on) is None:
        return Tests(test.graph, test)
    if benchmark.train_test is None:
        return Tests(read_source(other, benchmark.options).graph, test)
    at_home = _given(benchmark, other, benchmark.train_test, None, rng)
    return Tests(at_home.graph, test, at_home)


def _given(
    benchmark: Benchmark, source: str, test: str, validation: str | None, rng: np.random.Generator
) -> LinkTest:
    """As in the published tables, a link is ranked among all nodes, of whatever kind."""
    graph = read_source(source, benchmark.options).graph
    assert graph.arcs is not None
    kinds = {name: getattr(graph.arcs, name) * 0 for name in ("kinds", "end_kinds")}
    graph = replace(graph, arcs=replace(graph.arcs, **kinds))
    links, _, unknown = read_given_links(test, graph, benchmark.options)
    links = others = links[~are_known(graph, links)]
    if validation is not None:
        others = read_given_links(validation, graph, benchmark.options).links
    return LinkTest(
        graph, links, others, drawn_negatives(graph, links, others, False, rng), True, unknown
    )


def _by_parts(benchmark: Benchmark) -> LinkTest:
    """The parts are read as relations. The test's false rows are its negatives."""
    options = replace(benchmark.read, relation_column=benchmark.part_column, symmetric=())
    whole = read_source(benchmark.graph, options).graph
    assert whole.arcs is not None
    names, rows, absent = whole.arcs.relations or (), whole.arcs.rows, whole.arcs.non_links

    def part(name: str, links: np.ndarray | None) -> np.ndarray:
        require_known("part", name, names)
        links = rows[:0] if links is None else links[links[:, 2] == names.index(name)]
        return np.pad(links[:, :2], ((0, 0), (0, 1)))

    graph = typed_graph(part("train", rows), whole.num_nodes)
    others = np.vstack([part(name, rows) for name in names])
    return LinkTest(graph, part("test", rows), others, part("test", absent), is_ranked=False)
