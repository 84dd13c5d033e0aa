import inspect
import io
import zipfile
from dataclasses import fields
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import typer
from typer.testing import CliRunner

from oodlink.cli.graph_options import with_read_options
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_graph, source_fingerprint
from oodlink.utils.errors import InputError
from tests.forging import spreadsheet

EDGES = [[0, 1], [1, 2], [2, 3]]
NETWORK = nx.path_graph(4)
NETWORK.add_node(4)
MATRIX = nx.to_scipy_sparse_array(NETWORK)
SAVERS = {
    "g.gml": lambda path: nx.write_gml(NETWORK, path),
    "g.graphml": lambda path: nx.write_graphml(NETWORK, path),
    "g.net": lambda path: nx.write_pajek(NETWORK, path),
    "g.mtx": lambda path: scipy.io.mmwrite(path, MATRIX),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, MATRIX.toarray()),
    "g.mat": lambda path: scipy.io.savemat(path, {"net": MATRIX}),
    "g.npz": lambda path: scipy.sparse.save_npz(path, MATRIX),
    "g.sif": lambda path: path.write_text("b pp a c\nc pp d\ne\n"),
    "out.g": lambda path: path.write_text("% sym unweighted\n% 3 5 5\n1 2\n2 3\n3 4\n"),
    "lists.net": lambda path: path.write_text("*Vertices 5\n*Edgeslist\n2 1 3\n3 4\n"),
}


@pytest.mark.parametrize("name", SAVERS)
def test_declared_nodes_count_in_every_format(tmp_path, name):
    SAVERS[name](tmp_path / name)
    graph = read_graph(tmp_path / name)
    assert (graph.num_nodes, graph.edges.tolist()) == (5, EDGES)


def test_an_adjacency_matrix_in_text(tmp_path):
    nx.to_pandas_adjacency(NETWORK).to_csv(tmp_path / "g.csv")
    assert read_graph(tmp_path / "g.csv", format="adjacency").edges.tolist() == EDGES


def test_python_objects():
    like_pyg = SimpleNamespace(edge_index=np.array(EDGES).T, num_nodes=5)
    for source in (NETWORK, MATRIX, like_pyg, EDGES, np.array(EDGES), pd.DataFrame(EDGES) * 1.0):
        graph = read_graph(source)
        assert (graph.edges.tolist(), graph.names[3]) == (EDGES, "3")


def test_whole_numbers_in_a_workbook_are_names(tmp_path):
    pd.DataFrame(EDGES, columns=["from", "to"]).to_excel(tmp_path / "g.xlsx", startrow=2)
    graph = read_graph(tmp_path / "g.xlsx")
    assert (graph.edges.tolist(), list(graph.names)) == (EDGES, list("0123"))


def test_an_open_document_spreadsheet(tmp_path):
    (tmp_path / "g.ods").write_bytes(spreadsheet([("from", "to"), *EDGES]))
    assert read_graph(tmp_path / "g.ods").edges.tolist() == EDGES


def test_a_matrix_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "g").write_text("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n")
    with pytest.raises(InputError, match=r"g: .*cut short"):
        read_graph(tmp_path / "g")


def test_every_option_is_a_keyword_and_a_flag():
    app, seen = typer.Typer(), []

    @app.command()
    @with_read_options
    def command(graph: str, *, reading: ReadOptions) -> None:
        seen.append(reading)

    CliRunner().invoke(app, ["g", "--columns", "2,4", "--no-header", "--bipartite"])
    assert seen == [ReadOptions(columns=("2", "4"), header=False, bipartite=True)]
    for function in (command, read_graph):
        assert list(inspect.signature(function).parameters)[1:] == [
            f.name for f in fields(ReadOptions)
        ]


def test_a_dgl_graph(monkeypatch):
    monkeypatch.setenv("DGLBACKEND", "pytorch")
    dgl = pytest.importorskip("dgl")
    graph = read_graph(dgl.graph(([0, 1, 2], [1, 2, 3]), num_nodes=5))
    assert (graph.num_nodes, graph.edges.tolist()) == (5, EDGES)


def test_an_archive_on_standard_input(monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("README.txt", "Three edges.")
        archive.writestr("data/edges.csv", "0,1\n1,2\n2,3\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed.getvalue())))
    assert read_graph("-").edges.tolist() == EDGES


def test_the_fingerprint_follows_the_content(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    for path, text in zip(paths, ["1 2", "1 2", "1 3"], strict=True):
        path.write_text(text)
    first, copy, other = map(source_fingerprint, paths)
    assert first == copy != other


def test_an_empty_file_gets_one_message(tmp_path, caplog):
    (tmp_path / "g.csv").touch()
    with pytest.raises(InputError, match="no edges"):
        read_graph(tmp_path / "g.csv")
    assert caplog.text == ""
