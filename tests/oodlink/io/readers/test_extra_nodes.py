"""Nodes that only a node table has, and the side or kind that each gets."""

import numpy as np
import pandas as pd
import pytest

from oodlink import InputError, read_graph
from oodlink.data.inspection import inspect_graph
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source


def linked_part(graph):
    return graph.subgraph(np.flatnonzero(~graph.attributes.is_extra))


@pytest.mark.parametrize("options", [{}, {"directed": True}, {"bipartite": True, "directed": True}])
def test_extra_nodes_leave_the_linked_ones_as_they_were(options):
    rows = [("b", "y", 1, 5, 1), ("d", "w", 2, 4, 1), ("b", "w", 3, 3, 1), ("b", "y", 4, 6, 1)]
    edges = pd.DataFrame(
        [*rows, ("d", "y", 1, 1, 0)], columns=["from", "to", "weight", "time", "label"]
    )
    options |= {"weighted": True, "label_column": "label"}
    table = pd.DataFrame({"id": list("abcdwxy"), "kind": list("LLLLRRR")})
    graph = read_graph(edges, attributes=table, kind_column="kind", **options)
    assert graph.names.tolist() == graph.labels.tolist() == list("abcdwxy")
    assert graph.node_kinds.tolist() == list("LLLLRRR")
    linked, plain = linked_part(graph), read_graph(edges, **options)
    object.__setattr__(linked, "attributes", None)
    assert whole_graph_hash(linked) == whole_graph_hash(plain)
    assert inspect_graph(graph) == inspect_graph(plain)
    assert graph.arcs is None or graph.arcs.is_sound_for(graph.edges, 7)
    if graph.sides is not None:
        assert graph.sides.tolist() == graph.arcs.kinds.tolist() == [0] * 4 + [1] * 3


RATINGS = pd.DataFrame([(k % 10, k % 30) for k in range(30)], columns=["userId", "movieId"])


def _described(tables, edges=RATINGS, **options):
    graph = read_graph(edges, attributes=tables, bipartite=True, **options)
    has_row = graph.attributes.rows < graph.attributes.table.length - 1
    return np.bincount(graph.sides[has_row], minlength=2).tolist()


def test_the_side_of_a_table_where_both_have_the_same_ids():
    def table(title, count):
        return pd.DataFrame({title: range(count), "group": np.arange(count) % 2})

    assert _described(table("movie_id", 10)) == [0, 10]
    assert _described(table("id", 31)) == [0, 31]
    assert _described([table("id", 18), table("id", 19)]) == [18, 19]
    both = pd.concat([table("id", 18).assign(kind="movie"), table("id", 19).assign(kind="user")])
    assert _described(both, kind_column="kind") == [19, 18]
    with pytest.raises(InputError, match=r"unclear which side.*'userId' or 'movieId'"):
        _described(table("id", 18))


def test_an_extra_node_takes_its_side_from_its_filled_columns(read_table):
    text = "id,age,genre / u1,20, / u2,30, / m1,,a / m2,,a / u3,40, / m3,,b / x,,"
    found = read_table(text, [("u1", "m1"), ("u2", "m2")], bipartite=True)
    assert found.graph.names[found.graph.sides].tolist() == ["m1", "m2", "m3"]
    assert found.graph.num_nodes == 6
    assert "--kind-column" in found.report.warnings[0]


def test_an_extra_node_takes_its_kind_from_the_kind_column():
    rows = [(f"c{i}", "binds", f"g{(i + j) % 20}") for i in range(20) for j in range(4)]
    rows += [(f"c{i}", "treats", f"d{(i + j) % 20}") for i in range(20) for j in range(4)]
    ids = [f"{kind}{k}" for kind in "cgdx" for k in range(21)]
    table = pd.DataFrame({"id": ids, "kind": [name[0] for name in ids]})
    read = read_source(rows, ReadOptions(format="triples", kind_column="kind"), table)
    kinds = dict(zip(read.graph.names, read.graph.arcs.kinds.tolist(), strict=True))
    assert [kinds[f"{k}20"] for k in "cgdx"] == [kinds["c0"], kinds["g0"], kinds["d0"], -1]
    assert "21 nodes" in read.report.warnings[-1]
    unsure = read_source(rows, ReadOptions(format="triples"), table)
    assert "24 nodes" in unsure.report.warnings[-1]
