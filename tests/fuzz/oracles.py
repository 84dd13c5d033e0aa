"""What must hold for any bytes at all that a reader is given."""

import traceback
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest import mock

import numpy as np

from oodlink.graph.links import links_of
from oodlink.io.readers import cells, size_limits
from oodlink.io.readers.node_lists import read_nodes
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import read_exclusions, read_pairs
from oodlink.io.readers.query_lists import read_queries
from oodlink.io.readers.reading import read_graph, read_source
from oodlink.utils.errors import InputError
from tests.fuzz.samples import NAMES, TEXTS

OPTIONS = [
    {},
    {"min_weight": 0.7},
    {"bipartite": True},
    {"format": "adjacency"},
    {"header": True},
    {"header": False, "comments": False},
    {"columns": ("2", "3"), "comments": True},
    {"time_column": "time"},
    {"label_column": "3", "time_format": "%d%m%Y"},
    {"separator": "space"},
    {"separator": ";", "encoding": "cp1251"},
    {"format": "triples"},
    {"directed": True, "weighted": True},
    {"signed": True, "bipartite": True},
    {"relation_column": "3", "label_column": "4"},
]
_TEXT_SUFFIXES = {Path(name).suffix for name in TEXTS}


def check_graph_file(path, options):
    """It is refused or is a sound graph, and the kernels for long columns agree."""
    outcome = _read(path, options)
    if path.suffix in _TEXT_SUFFIXES:
        with mock.patch.object(cells, "MANY_NAMES", 1):
            assert _read(path, options) == outcome, "the fast and the slow path differ"


def check_list_file(path, options):
    graph = _graph(options.get("bipartite", False))
    for reader in (read_nodes, read_pairs, read_exclusions):
        try:
            with _small_limits():
                ids = reader(path, graph, ReadOptions(**options))
        except InputError as error:
            _require_deliberate(error)
        else:
            assert ((ids >= 0) & (ids < graph.num_nodes)).all()
            assert ids.ndim == 1 or (ids[:, 0] != ids[:, 1]).all()


def check_node_table(path, options):
    """It is refused, or it describes the graph's nodes without changing a link."""
    graph = _graph(options.get("bipartite", False))
    how = {key: options[key] for key in ("separator", "encoding") if key in options}
    try:
        with _small_limits():
            described = read_graph(graph, attributes=path, **how)
    except InputError as error:
        _require_deliberate(error)
        return
    assert described.names[described.edges].tolist() == graph.names[graph.edges].tolist()
    for column in described.attributes.table.columns if described.attributes else ():
        assert np.isfinite(column.values.data if column.is_sparse else column.values).all()


def check_typed_list(path, options):
    graph = _typed_graph()
    how = ReadOptions(**{key: options[key] for key in ("separator", "header") if key in options})
    for reader in (read_queries, read_pairs, read_exclusions):
        try:
            with _small_limits():
                found = reader(path, graph, how)
        except InputError as error:
            _require_deliberate(error)
        else:
            nodes = found.nodes if reader is read_queries else found[:, :2]
            assert ((nodes >= 0) & (nodes < graph.num_nodes)).all()


def _read(path, options):
    try:
        with _small_limits():
            read = read_source(path, ReadOptions(**options))
    except InputError as error:
        _require_deliberate(error)
        return str(error)
    graph, report = read.graph, read.report
    sides = np.zeros(graph.num_nodes, bool) if graph.sides is None else graph.sides
    nodes = list(zip(graph.names, sides.tolist(), strict=True))
    assert len(set(nodes)) == len(nodes), "two nodes have one name"
    assert all(name and name == name.strip() for name, _ in nodes), "a name is empty or padded"
    repeats = report.exact_repeats + report.reversed_repeats
    dropped = report.self_loops + repeats + report.under_min_weight + report.labelled_false
    assert report.rows == len(links_of(graph)) + dropped + report.unsigned, (
        "rows are unaccounted for"
    )
    return nodes, graph.edges.tolist(), report.lines()


def _require_deliberate(error):
    """Any exception comes out as "it is damaged", which would hide the readers' own slips.

    Only the libraries that open archives and arrays are expected to raise one.
    """
    if (cause := error.__cause__) is not None:
        files = [Path(frame.filename) for frame in traceback.extract_tb(cause.__traceback__)]
        last_of_ours = [file.stem for file in files if "readers" in file.parts][-1]
        callers = ("archives", "contents", "arrays", "matrices", "parquet")
        if last_of_ours not in callers:
            raise cause


@contextmanager
def _small_limits():
    """Under these, nothing that is allowed takes long, so anything that does is a finding."""
    with mock.patch.multiple(size_limits, MAX_DECLARED_NODES=2000, FREE_EXPANSION_BYTES=2**20):
        yield


@cache
def _graph(bipartite):
    return read_graph(list(pairwise(NAMES)), bipartite=bipartite)


@cache
def _typed_graph():
    rows = [(a, ("binds", "treats")[k % 2], b) for k, (a, b) in enumerate(pairwise(NAMES))]
    return read_graph(rows, format="triples")
