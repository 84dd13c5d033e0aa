"""What a file's columns and rows mean: sides, labels, weights, directions and damaged ids."""

from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from oodlink import InputError, LinkPredictor, OodlinkWarning, read_graph
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source
from oodlink.io.storage.graphs import load_graph, save_graph
from tests.graphs import CASES

OVERLAPPING = "1,1 / 1,2 / 2,3 / 3,1"


def pairs_of(graph, pairs=None):
    return sorted(map("".join, graph.names[graph.edges if pairs is None else pairs]))


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId",
        "customer_id,product_id",
        "user,item",
        "USERID,ITEMID",
        "drug_id,target_id",
        "user_id:token,item_id:token",
    ],
)
def test_two_kinds_of_node_with_the_same_ids_are_two_sides(read_text, header):
    read = read_text(f"{header} / {OVERLAPPING}")
    assert (read.graph.num_nodes, read.graph.num_edges) == (6, 4)
    assert "--no-bipartite" in read.doubts()[0]
    for bipartite, nodes in ((False, 3), (True, 6)):
        read = read_text(f"{header} / {OVERLAPPING}", bipartite=bipartite)
        assert (read.graph.num_nodes, read.doubts()) == (nodes, [])


@pytest.mark.parametrize(
    "header",
    ["user_id,friend_id", "TF,gene", "paper_id,cited_paper_id", "source_id,target_id", "id_1,id_2"],
)
def test_two_roles_are_one_kind_of_node(read_text, header):
    read = read_text(f"{header} / {OVERLAPPING}")
    assert (read.graph.sides, read.doubts()) == (None, [])


@pytest.mark.parametrize("header", ["sailor_id,boat_id", "miRNA,disease", "from_user,to_item"])
def test_ids_of_unknown_things_get_a_warning(read_text, header):
    read = read_text(f"{header} / {OVERLAPPING}")
    assert read.graph.sides is None
    assert "--bipartite if they are two kinds" in read.doubts()[0]


def test_sides_and_labels_are_judged_across_a_globs_files(tmp_path):
    (tmp_path / "1.csv").write_text("user_id,item_id,label\n1,7,1\n1,8,0\n9,7,0\n")
    (tmp_path / "2.csv").write_text("user_id,item_id,label\n9,8,1\n")
    graph = read_graph(tmp_path / "*.csv", label_column="label")
    assert (graph.sides, pairs_of(graph, graph.non_links)) == (None, ["18", "79"])
    (tmp_path / "3.csv").write_text("user_id,item_id,label\n2,1,1\n")
    with pytest.warns(OodlinkWarning, match="share ids, such as '1'"):
        assert read_graph(tmp_path / "*.csv", label_column="label").sides.tolist().count(True) == 3


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("from,to,label / a,b,1 / b,c,0", "--label-column label"),
        ("from,to,note,is_link / a,b,x,TRUE / b,c,y,FALSE", "--label-column is_link"),
        ("from,to,clicked,price / a,b,1,5 / b,c,0,7", "--label-column clicked"),
        ("from,to,corr,pvalue / a,b,0.5,0.1 / b,c,-0.5,0.1", "--min-weight 0.5"),
        ("from,to,rating,count / a,b,2,7 / b,c,-1,7", "--weight-column rating --min-weight 2"),
        ("a b 1 / b c 0 / c a 1", "--label-column 3"),
        ("from,to,weight / a,b,0.25 / b,c,0 / c,a,2", "--min-weight 0.25"),
        ("1,2,5,900 / 2,3,-4,800 / 3,1,2,700", "--weight-column 3 --min-weight 2"),
        ("a b {'weight': -1.0} / b c {'weight': 3.0}", "--min-weight 3"),
        ("% sym signed / 1 2 -1 / 2 3 1", "--min-weight 1"),
        ("*Vertices 3 / *Edges / 1 2 0.0 / 2 3 1.5", "--min-weight 1.5"),
    ],
)
def test_rows_that_say_no_link_are_announced(read_text, text, fix):
    assert fix in " ".join(read_text(text).doubts())


def test_ids_are_no_weights_and_an_orders_date_is_a_time(read_text):
    report = read_text(
        "id,:START_ID,:END_ID,order_date / 0,1,2,2024-01-31 / 1,2,3,2024-02-01"
    ).report
    assert (report.warnings, report.holds, report.time_range[0]) == ([], {}, "2024-01-31")


def test_false_rows_are_known_non_links_that_are_never_predicted(tmp_path):
    graph = read_graph(CASES / "labelled_pairs.csv", label_column="label")
    assert (pairs_of(graph), pairs_of(graph, graph.non_links)) == (["ab", "bc", "cd"], ["ac", "ad"])
    found = LinkPredictor("resource-allocation").fit(graph).predict_links(top=9, self_check=False)
    assert pairs_of(graph, found.pairs) == ["bd"]
    save_graph(graph, tmp_path / "graph.npz")
    part = load_graph(tmp_path / "graph.npz").subgraph([0, 1, 2])
    assert pairs_of(part, part.non_links) == ["ac"]


def test_unclear_labels(read_text):
    with pytest.raises(InputError, match="line 3, 'maybe' is no label"):
        read_text("from,to,ok / a,b,yes / b,c,maybe", label_column="ok")
    read = read_text("from,to,ok / a,b,yes / b,a,no / b,c,yes", label_column="ok")
    assert len(read.graph.non_links) == 0
    assert "both a true and a false label" in read.doubts()[0]


def test_a_link_that_konect_removes_can_come_back(read_text):
    read = read_text("% sym dynamic / 1 2 +1 50 / 1 2 +1 10 / 2 1 -1 20 / 2 3 +1 5 / 3 2 -1 6")
    assert (pairs_of(read.graph), read.graph.times.tolist()) == (["12"], [50])


def test_a_float32_weight_reaches_its_own_minimum(tmp_path):
    frame = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "weight": np.float32([0.7, 0.6])})
    frame.to_parquet(tmp_path / "g.parquet")
    matrix = scipy.sparse.csr_array(np.diag(np.float32([0.7, 0.6]), 1))
    for source in (frame, tmp_path / "g.parquet", matrix):
        assert read_graph(source, min_weight=0.7).num_edges == 1


def test_weights_in_networkx_dicts():
    assert pairs_of(read_graph(CASES / "weight_dicts.edgelist", min_weight=0.5)) == ["bc", "cd"]


def test_numbers_too_long_for_a_workbook_are_named(tmp_path):
    frame = pd.DataFrame({"from": [1234567890123456789, 1234567890123456790], "to": [1, 2]})
    frame.to_excel(tmp_path / "g.xlsx", index=False)
    with pytest.warns(OodlinkWarning, match=r"'1\.23456789012345\d*e\+18'.*lost digits"):
        read_graph(tmp_path / "g.xlsx")
    with pytest.warns(OodlinkWarning, match="'1234567890123450000'.*lost digits"):
        read_graph([(1234567890123450000, 1)])
    assert read_source(frame).report.warnings == []


def test_decimal_ids_in_parquet_stay_exact(tmp_path):
    ids = [Decimal("12345678901234567891.00"), Decimal("12345678901234567892.00")]
    pd.DataFrame({"from": ids, "to": [Decimal("7.0")] * 2}).to_parquet(tmp_path / "g.parquet")
    assert read_graph(tmp_path / "g.parquet").names.tolist() == ["7", *(str(k)[:20] for k in ids)]


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek])
def test_a_declared_direction_is_not_dropped_in_silence(tmp_path, write):
    for kind, count in ((nx.Graph, 0), (nx.DiGraph, 1)):
        write(network := nx.path_graph(3, kind), tmp_path / "graph")
        for source in (network, tmp_path / "graph"):
            warnings = read_source(source).report.warnings
            assert ["Dropped the direction" in line for line in warnings] == [True] * count


def test_types_are_not_dropped_in_silence(read_text):
    assert "Dropped the 3 types" in read_source(CASES / "metaedges.sif").doubts()[0]
    read = read_text("drug,relation,gene / a,binds,x / b,blocks,x", bipartite=True)
    assert "Dropped the 2 types of link in column 2 (relation)" in " ".join(read.lines())
    network = nx.MultiDiGraph([(1, 2, {"type": "likes"}), (1, 2, {"type": "knows"})])
    [line] = read_source(network, ReadOptions()).report.warnings
    assert "the direction of the edges and the 2 types" in line
