"""Direction, relations, signs and weights, as the readers keep them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from oodlink import InputError, OodlinkWarning, read_graph
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.given_links import read_given_links
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import read_exclusions, read_pairs
from oodlink.io.readers.query_lists import read_queries
from oodlink.io.readers.reading import read_source
from oodlink.io.storage.graph_folders import load_graph_folder, save_graph_folder
from oodlink.models.message_passing.dgl_import import import_dgl
from tests.graphs import drug_triples, needs_dgl, write_rows

TRIPLES = [("a", "likes", "b"), ("b", "likes", "c"), ("a", "fears", "b"), ("c", "fears", "a")]


def named(graph, rows=None):
    rows = graph.arcs.rows if rows is None else rows
    return sorted((graph.names[i], graph.arcs.name_of(k), graph.names[j]) for i, j, k in rows)


def text(tmp_path, content, name="graph.txt"):
    (tmp_path / name).write_text(content)
    return tmp_path / name


def test_the_undirected_graph_underneath_is_the_released_one():
    rows = [("a", "b"), ("b", "a"), ("c", "b"), ("c", "b"), ("d", "d")]
    plain, directed = read_graph(rows), read_graph(rows, directed=True)
    assert plain.arcs is None
    assert np.array_equal(plain.edges, directed.edges)
    assert named(directed) == [("a", "", "b"), ("b", "", "a"), ("c", "", "b")]


@pytest.mark.parametrize(
    ("header", "order", "separator", "options"),
    [
        (None, [0, 1, 2], "\t", {"format": "triples"}),
        (None, [0, 1, 2], " ", {"relation_column": "2"}),
        (("head", "relation", "tail"), [0, 1, 2], ",", {"format": "triples"}),
        (("from", "to", "kind"), [0, 2, 1], ";", {"relation_column": "kind"}),
        (("verb", "who", "whom"), [1, 0, 2], ",", {"relation_column": "verb"}),
    ],
)
def test_every_layout_of_a_table_gives_the_same_links(tmp_path, header, order, separator, options):
    rows = [[row[k] for k in order] for row in TRIPLES]
    graph = read_graph(write_rows(tmp_path / "graph.txt", rows, header, separator), **options)
    assert named(graph) == sorted(TRIPLES)


def test_sif_and_multigraphs_give_the_same_links(tmp_path):
    sif = write_rows(tmp_path / "graph.sif", TRIPLES, separator=" ")
    by_key = nx.MultiDiGraph([(i, j, k, {}) for i, k, j in TRIPLES])
    by_attribute = nx.MultiDiGraph([(i, j, {"how": k}) for i, k, j in TRIPLES])
    nx.write_graphml(by_attribute, tmp_path / "graph.graphml")
    for source, options in [
        (sif, {"format": "triples"}),
        (sif, {"relation_column": "2"}),
        (by_key, {"relation_column": "key"}),
        (by_key, {"format": "triples"}),
        (by_attribute, {"relation_column": "how"}),
        (tmp_path / "graph.graphml", {"relation_column": "how"}),
        (pd.DataFrame(TRIPLES), {"format": "triples"}),
    ]:
        assert named(read_graph(source, **options)) == sorted(TRIPLES)
    with pytest.warns(OodlinkWarning, match="2 types of link in its keys.*--relation-column key"):
        assert read_graph(by_key, directed=True).arcs.relations is None


@needs_dgl
def test_a_heterograph_keeps_its_relations_and_tells_its_types_apart():
    import torch

    ends = {("drug", "binds", "gene"): ([0, 1], [0, 0]), ("gene", "causes", "disease"): ([0], [0])}
    graph = read_graph(import_dgl(torch.device("cpu")).heterograph(ends))
    assert named(graph) == [
        ("drug::0", "binds", "gene::0"),
        ("drug::1", "binds", "gene::0"),
        ("gene::0", "causes", "disease::0"),
    ]


def test_a_relation_that_is_listed_both_ways_is_symmetric_and_has_each_link_once():
    triples = drug_triples()
    arcs = read_graph(triples, format="triples").arcs
    assert np.array(arcs.relations)[arcs.is_symmetric].tolist() == ["resembles"]
    assert 2 * arcs.counts[arcs.is_symmetric] == [k for _, k, _ in triples].count("resembles")
    assert not read_graph(triples, format="triples", symmetric="none").arcs.is_symmetric.any()
    assert read_graph(TRIPLES, format="triples", symmetric=["likes"]).arcs.is_symmetric[1]
    with pytest.raises(InputError, match="Did you mean 'likes'"):
        read_graph(TRIPLES, format="triples", symmetric="like")


def test_a_source_without_direction_is_never_given_one(tmp_path):
    graph = nx.MultiGraph([(i, j, {"how": k}) for i, k, j in TRIPLES])
    assert read_graph(graph, relation_column="how").arcs.is_symmetric.all()
    with pytest.raises(InputError, match="have no direction"):
        read_graph(graph, directed=True)
    mixed = text(tmp_path, "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", "graph.net")
    assert read_graph(mixed, directed=True).arcs.rows.tolist() == [[0, 1, 0], [1, 2, 0], [2, 1, 0]]


def test_kinds_of_node_are_found_only_where_links_keep_to_them():
    graph = read_graph(drug_triples(), format="triples")
    kinds = {
        (name.rstrip("0123456789"), k)
        for name, k in zip(graph.names, graph.arcs.kinds, strict=True)
    }
    assert len(kinds) == len({k for _, k in kinds}) == 3
    # One link alone ties each of these relations to the others.
    chain = [(f"n{k}", f"r{k // 3}", f"n{k + 1}") for k in range(30)] + [("x", "s", "y")]
    assert not read_graph(chain, format="triples").arcs.kinds.any()


def test_a_relation_column_of_nearly_all_different_values_suggests_the_right_one(tmp_path):
    rows = [(f"a{k % 9}", f"a{k // 9 + 9}", "xy"[k % 2], f"paper{k}") for k in range(60)]
    file = write_rows(tmp_path / "graph.csv", rows, ("source", "target", "effect", "evidence"))
    with pytest.raises(InputError, match=r"60 different values.*--relation-column effect"):
        read_graph(file, relation_column="evidence")
    last = write_rows(tmp_path / "last.csv", [(i, j, k) for i, k, j in drug_triples()])
    with pytest.raises(InputError, match="--relation-column 3"):
        read_graph(last, format="triples")


def test_a_header_is_known_though_a_gene_has_the_name_of_a_column(tmp_path):
    rows = [("AATF", "BAX", "Repression"), ("RELA", "TF", "Activation"), ("TF", "BAX", "Unknown")]
    file = write_rows(tmp_path / "graph.tsv", rows, ("TF", "gene_symbol", "interaction"), "\t")
    assert "gene_symbol" not in read_graph(file).names


def test_signs_are_two_relations_and_zero_is_no_link(tmp_path):
    file = text(
        tmp_path, "1,2,10,1407470400\n2,1,-3,1376539200\n3,1,0,1369713600\n3,2,1,1369713601\n"
    )
    graph = read_graph(file, signed=True, weighted=True)
    assert named(graph) == [("1", "positive", "2"), ("2", "negative", "1"), ("3", "positive", "2")]
    assert graph.arcs.weights.tolist() == [10, 3, 1]
    assert named(graph, read_pairs([(3, 1, -1), (1, 3, "+")], graph)) == named(
        graph, read_pairs([(3, "negative", 1), (1, "positive", 3)], graph)
    )
    assert read_graph([("a", "b", "+"), ("b", "c", "-")], signed=True).arcs.counts.tolist() == [
        1,
        1,
    ]
    with pytest.raises(InputError, match="both positive and negative"):
        read_graph([("a", "b", 1), ("b", "c", 0)], signed=True)


def test_weights_of_repeats_add_up_but_not_those_of_a_link_and_its_reverse():
    rows = [("a", "b", 1), ("a", "b", 2), ("b", "c", 5), ("c", "b", 5)]
    graph = read_graph(rows, weighted=True)
    assert graph.weights.tolist() == [3, 5]
    assert (
        graph.subgraph([2, 1]).weights.tolist()
        == graph.keep_edges([False, True]).weights.tolist()
        == [5]
    )
    with pytest.raises(InputError, match="--weighted needs a --weight-column"):
        read_graph([("a", "b")], weighted=True)


def test_the_order_of_rows_changes_nothing_and_a_stored_graph_is_whole(tmp_path):
    rows = [(*row, 1 + k % 7 / 10, k % 50) for k, row in enumerate(drug_triples() * 2)]
    options = {"format": "triples", "weighted": True, "weight_column": 4, "time_column": 5}
    graph, shuffled = read_graph(rows, **options), read_graph(rows[::-1], **options)
    save_graph_folder(graph, tmp_path / "graph")
    hashes = map(whole_graph_hash, (graph, shuffled, load_graph_folder(tmp_path / "graph")))
    assert len(set(hashes)) == 1


def test_lists_of_links_keep_their_direction_and_name_what_is_unknown():
    graph = read_graph(TRIPLES, format="triples")
    wanted = [("b", "likes", "a")]
    table = pd.DataFrame({"target": ["a"], "source": ["b"], "relation": ["likes"]})
    for source in (wanted, [("b", "a", "likes")], table):
        assert named(graph, read_pairs(source, graph)) == wanted
    assert named(graph, read_exclusions([("b", "a")], graph)) == [("b", "fears", "a"), *wanted]
    with pytest.raises(InputError, match=r"row 1 names 'lieks'.*Did you mean 'likes'"):
        read_pairs([("b", "lieks", "a")], graph)
    with pytest.raises(InputError, match="three cells"):
        read_pairs([("b", "a")], graph)


def test_an_unknown_name_in_a_query_is_reported_and_can_be_skipped(tmp_path):
    graph = read_graph(drug_triples(), format="triples")
    file = text(tmp_path, "?,treats,disease3\ndrugg1,treats,?\ndrug2,traets,?\ndrug2,binds,?\n")
    with pytest.raises(InputError, match=r"line 2 names 'drugg1'.*'drug1'.*--skip-unknown"):
        read_queries(file, graph)
    with pytest.warns(OodlinkWarning, match=r"2 of the 4.*Line 3 names 'traets'.*'treats'"):
        found = read_queries(file, graph, skip_unknown=True)
    assert (found.numbers.tolist(), found.asks_for_source.tolist()) == ([1, 4], [True, False])
    with pytest.raises(InputError, match="exactly one end"):
        read_queries([("drug1", "treats", "disease1")], graph)


def test_triples_follow_a_header_that_puts_the_relation_elsewhere(tmp_path):
    frame = pd.DataFrame(TRIPLES, columns=["head", "relation", "tail"])
    frame.to_csv(tmp_path / "indexed.csv")
    frame[["head", "tail", "relation"]].to_csv(tmp_path / "last.csv", index=False)
    for name in ("indexed.csv", "last.csv"):
        assert named(read_graph(tmp_path / name, format="triples")) == sorted(TRIPLES)
    bare = [(i, j, k) for i, k, j in TRIPLES]
    assert named(read_graph(bare, format="triples", columns="1,2")) == sorted(TRIPLES)


def test_a_time_or_a_weight_is_never_taken_for_the_sign():
    rows = {"source": list("abc"), "target": list("bca"), "year": [2001, 2002, 2003]}
    frame = pd.DataFrame(rows | {"sign": [1, -1, 1], "weight": [0.5, 0.2, 0.1]})
    graph = read_graph(frame, signed=True)
    assert graph.arcs.counts.tolist() == [1, 2]
    assert named(graph, read_pairs(frame.rename(columns={"sign": "how"}), graph)) == named(graph)
    assert len(read_exclusions(pd.DataFrame(rows), graph)) == 2 * 3


def test_a_later_event_adds_nothing_to_a_weight():
    rows = [("a", "b", 1, 1), ("b", "c", 2, 2), ("a", "b", 50, 9)]
    for directed in (None, True):
        graph = read_graph(rows, weighted=True, weight_column=3, time_column=4, directed=directed)
        assert graph.weights.tolist() == [1, 2]


def test_a_label_is_not_reported_as_a_relation():
    frame = pd.DataFrame(
        {"source": list("abc"), "target": list("bca"), "label": ["yes", "no", "yes"]}
    )
    assert "relations" not in read_source(frame, ReadOptions(label_column="label")).report.holds


def test_given_links_are_read_as_the_graph_was(tmp_path):
    graph, wanted = read_graph(TRIPLES, format="triples"), [("b", "likes", "a")]
    for name in ("test.sif", "test.csv"):
        file = write_rows(tmp_path / name, wanted, separator="\t")
        found = read_given_links(file, graph, ReadOptions(relation_column="interaction"))
        assert named(graph, found.links) == wanted
    signed = read_graph([("a", "b", 9), ("b", "c", -9)], signed=True)
    rows = [("b", "a", 9), ("c", "a", -7), ("c", "b", 1), ("a", "c", 0)]
    found = read_given_links(rows, signed, ReadOptions(signed=True, min_weight=5))
    assert (named(signed, found.links), found.unknown) == (
        [("b", "positive", "a"), ("c", "negative", "a")],
        0,
    )


def test_lists_may_have_headers_and_columns_of_their_own(tmp_path):
    graph = read_graph(TRIPLES, format="triples")
    assert read_queries(text(tmp_path, "who,verb,whom\na,likes,?\n"), graph).numbers.tolist() == [1]
    assert len(read_exclusions(text(tmp_path, "source,target,type\nb,a,assay\n"), graph)) == 2


def test_two_spellings_of_a_relation_and_a_nearly_symmetric_one_are_reported():
    triples = [row for k, row in enumerate(drug_triples()) if k % 10]
    report = read_source(
        [*triples, ("drug1", "Binds", "gene1")], ReadOptions(format="triples")
    ).report
    assert "'Binds' and 'binds' were read as different relations" in report.warnings[0]
    assert any("'resembles' are there both ways" in note for note in report.notes)
