"""No other graph format passes for an edge list: it is read as what it is, or refused by name."""

import json

import networkx as nx
import pandas as pd
import pytest

from oodlink import InputError, read_graph

EDGES = [["a", "b"], ["a", "c"], ["b", "c"]]
NETWORK = nx.Graph(EDGES)
NETWORK.add_node("d")
FRAME = pd.DataFrame(EDGES, columns=["source", "target"])
ELEMENTS = [{"data": {"id": k, "name": name}} for k, name in enumerate("abcd")]
ELEMENTS += [{"data": {"source": i, "target": j}} for i, j in [(0, 1), (0, 2), (1, 2)]]


def edges_of(graph):
    return graph.names[graph.edges].tolist()


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        nx.node_link_data(NETWORK, edges="links"),
        nx.node_link_data(NETWORK, edges="edges"),
        nx.adjacency_data(NETWORK),
        nx.cytoscape_data(NETWORK),
        nx.to_dict_of_lists(NETWORK),
        nx.to_dict_of_dicts(NETWORK),
        {"elements": ELEMENTS},
        ELEMENTS,
        {"nodes": [{"name": n} for n in "abcd"], "links": [e["data"] for e in ELEMENTS[4:]]},
        {"graph": {"nodes": {n: {} for n in "abcd"}, "edges": FRAME.to_dict("records")}},
    ],
)
def test_graphs_in_json(read_text, document, indent):
    graph = read_text(json.dumps(document, indent=indent)).graph
    assert (graph.num_nodes, edges_of(graph)) == (4, EDGES)


@pytest.mark.parametrize(
    "orient", ["records", "columns", "index", "split", "table", "values", "list"]
)
def test_tables_in_json(read_text, orient):
    text = json.dumps(FRAME.to_dict(orient)) if orient == "list" else FRAME.to_json(orient=orient)
    assert edges_of(read_text(text, "g.json").graph) == EDGES


@pytest.mark.parametrize("version", ["www.gexf.net/1.2draft", "gexf.net/1.3", "www.gexf.net/1.3"])
def test_gexf_with_weights(read_text, version):
    network = nx.Graph([(*edge, {"weight": 2.0}) for edge in EDGES] + [("a", "d", {"weight": 1.0})])
    text = "".join(nx.generate_gexf(network)).replace("www.gexf.net/1.2draft", version)
    graph = read_text(text, min_weight=2).graph
    assert (graph.num_nodes, edges_of(graph)) == (4, EDGES)


@pytest.mark.parametrize(
    "text",
    [
        "# x / a b c / b c / d",
        "a,b,c / b,c, / d,,",
        "a: b, c / b: c / d:",
        "a\tb,c / b\tc / d",
        "a -> b, c / b -> c / d ->",
        "gene,partners / a,b;c / b,c / d,",
    ],
)
def test_adjacency_lists(read_text, text):
    for graph in (read_text(text, "g.adjlist").graph, read_text(text, format="adjlist").graph):
        assert (graph.num_nodes, edges_of(graph)) == (4, EDGES)


def test_a_multiline_adjacency_list_is_no_plain_one(read_text):
    with pytest.raises(InputError, match="multiline"):
        read_text(" / ".join(nx.generate_multiline_adjlist(NETWORK)), "g.adjlist")


def test_records_under_a_key(read_text):
    text = json.dumps({"count": 3, "results": FRAME.to_dict("records"), "errors": []})
    assert edges_of(read_text(text).graph) == EDGES


def test_an_adjacency_list_of_two_sides(read_text):
    graph = read_text("0 0 1 / 1 1 2", format="adjlist", bipartite=True).graph
    assert (graph.sides.tolist(), graph.num_edges) == ([False] * 2 + [True] * 3, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b c d / b c / d e", "--format adjlist"),
        ("a b c / b c d / c d a / d a b", "--format adjlist"),
        ("1 2 4 / 2 1 3 / 3 2 4 / 4 1 3", "--format adjlist"),
        ("a,b,c / b,c, / c,d,a / d,e,", "--format adjlist"),
        ("0: 1 / 1: 2 / 2: 0", "--format adjlist"),
        ("1\t2,3 / 2\t1,3 / 3\t1,2,4 / 4\t3", "--format adjlist"),
        ("a 2 / b {} / c {} / b 1 / c {}", "multiline adjacency list"),
        ("1 Ann / 2 Bob / # / 1 2", "Trivial Graph Format"),
        ("# a / b 0.5 / c 1.5 / # b / c 0.5", "LGL"),
        (" / ".join(["30 31", *(f"{7 * k} {7 * k + 7}" for k in range(30))]), "numbers of nodes"),
        ("% ring / 3 3 1 / 2 5 3 5 / 1 5 3 5 / 1 5 2 5", "METIS"),
        ("4 3 / 2 / 1 3 / 2 4 / 3", "METIS"),
        ("3 3 / a b / b c / c a", "numbers of nodes"),
        ("4 4 3 / 1 2 / 2 3 / 3 4", "numbers of nodes"),
        ("dl n=3 format=edgelist1 / data: / 1 2 / 2 3", "UCINET"),
        ("c note / p edge 3 2 / e 1 2 / e 2 3", "DIMACS"),
        ("*node data / ID / a / *tie data / from to / a b", "VNA"),
        ('{"name": "x", "version": 2, "files": []}', "not laid out as a graph"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "not declared"),
        ('[{"node": "a", "friends": ["b", "c"]}]', "lists or objects"),
        ('{"nodes": [{"id": "a", "name": "b"}]}', "not laid out as a graph"),
        ('{"nodes": [{"id": "a"', "cut short"),
    ],
)
def test_what_is_no_edge_list_is_refused(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_a_line_of_counts_can_be_skipped_or_kept(read_text):
    text = "5 4 / 0 1 / 1 2 / 2 3 / 3 4"
    assert [read_text(text, header=header).graph.num_edges for header in (True, False)] == [4, 5]


def test_complex_entries_count_by_their_size(read_text):
    text = "%%MatrixMarket matrix coordinate complex general / 3 3 3 / 1 2 0 2 / 2 3 3 4 / 1 3 0 0"
    assert [read_text(text, min_weight=least).graph.num_edges for least in (None, 5)] == [2, 1]


def test_a_graphml_default_for_all(read_text):
    key = '<key id="w" for="all" attr.name="weight"><default>2</default></key>'
    graph = '<graph><node id="a"/><node id="b"/><edge source="a" target="b"/></graph>'
    assert read_text(f"<graphml>{key}{graph}</graphml>", min_weight=2).graph.num_edges == 1


@pytest.mark.parametrize("names", [[None, None], ["x", "y"]])
def test_endpoints_in_a_multi_index(tmp_path, names):
    frame = FRAME.assign(n=[3, 1, 2]).set_index(["source", "target"]).rename_axis(names)
    frame.to_parquet(tmp_path / "g.parquet")
    assert edges_of(read_graph(frame)) == edges_of(read_graph(tmp_path / "g.parquet")) == EDGES


def test_a_folder_of_parquet_files(tmp_path):
    FRAME.assign(day=[1, 1, 2]).to_parquet(tmp_path, partition_cols=["day"])
    (tmp_path / "_temporary").mkdir()
    (tmp_path / "_temporary" / "half.parquet").write_bytes(b"PAR1")
    assert edges_of(read_graph(tmp_path)) == EDGES


def test_a_carriage_return_in_quotes_stays_one(read_text):
    assert read_text('from,to\r"a\rb",c\r').graph.names.tolist() == ["c", "a\rb"]
