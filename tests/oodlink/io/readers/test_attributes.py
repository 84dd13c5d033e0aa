"""Matching node tables to a graph."""

import json
import shlex
import sqlite3
from contextlib import closing

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from pydantic import TypeAdapter
from scipy import sparse
from typer.testing import CliRunner

from oodlink import Graph, InputError, read_graph
from oodlink.cli.graph_options import as_flags
from oodlink.data.inspection import inspect_graph
from oodlink.experiments.loading import load_experiment
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source, source_fingerprint
from oodlink.models.message_passing.dgl_import import import_dgl
from oodlink.ops.registry.by_hand import _read_otherwise
from oodlink.ops.retraining import intake
from tests.graphs import needs_dgl

EDGES = [("ann", "bob"), ("bob", "cy"), ("cy", "dee"), ("dee", "ann"), ("ann", "eve")]
PEOPLE = pd.DataFrame(
    {
        "person": ["ann", "bob", "cy", "dee", "zed"],
        "dorm": ["north", "south", "north", None, "south"],
        "height": [1.5, 1.75, 1.625, 2.0, 1.25],
        "hobbies": ["go|chess", "go", "chess|golf", "golf", "go|golf"],
    }
)
RING = [(k, (k + 1) % 40) for k in range(40)]


@pytest.fixture
def read(tmp_path):
    """Reads edges with a node table that is given as text, in which ` / ` ends a line."""

    def read(text, edges=EDGES, **options):
        (tmp_path / "nodes.txt").write_text(text.replace(" / ", "\n") + "\n")
        return read_source(edges, ReadOptions(attributes=tmp_path / "nodes.txt", **options))

    return read


def words_of(graph, name):
    [column] = [c for c in graph.attributes.table.columns if c.name == name]
    rows = column.values.toarray()[graph.attributes.rows]
    return [" ".join(column.words[k] for k in np.flatnonzero(row)) for row in rows]


def linked_part(graph):
    return graph.subgraph(np.flatnonzero(~graph.attributes.is_extra))


def test_lacking_and_extra_nodes_and_gaps_are_counted():
    read = read_source(EDGES, tables=PEOPLE)
    assert read.graph.names.tolist() == ["cy", "ann", "bob", "dee", "eve", "zed"]
    assert read.graph.attributes.is_extra.tolist() == [False] * 5 + [True]
    assert words_of(read.graph, "dorm") == ["north", "north", "south", "", "", "south"]
    assert read.lines()[-2:] == [
        "Node table, by column 'person': 4 nodes matched, 1 without a row, 1 only in the table.",
        "Attributes: dorm (category, 1 gap), height (number) and hobbies (tags).",
    ]
    assert read.graph.display_names is read.graph.node_kinds is None


def test_shuffled_rows_change_nothing():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"id": range(50), "size": rng.random(50), "vector": list(rng.random((50, 4)))}
    )
    table["bio"] = [
        " ".join(rng.choice(["red", "green", "fox", "owl", "runs"], 8)) for _ in range(50)
    ]
    table["tags"] = [list(rng.choice(list("abcde"), 2)) for _ in range(50)]
    graphs = [read_graph(RING, attributes=t) for t in (table, table.sample(frac=1, random_state=0))]
    assert len(graphs[0].attributes.table.columns) == 4
    assert whole_graph_hash(graphs[0]) == whole_graph_hash(graphs[1])


def _to_sqlite(frame, path):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("people", database, index=False)
        frame[:1].to_sql("other", database, index=False)


def _to_sheets(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(EDGES).to_excel(book, sheet_name="edges")
        frame.to_excel(book, sheet_name="nodes", index=False, startrow=2)


SAVERS = {
    "a.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "counted.csv": lambda frame, path: frame.to_csv(path),
    "german.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "blanks.txt": lambda frame, path: frame.to_csv(path, index=False, sep=" ", na_rep="NA"),
    "a.xlsx": _to_sheets,
    "a.parquet": lambda frame, path: (
        frame.assign(hobbies=frame.hobbies.str.split("|")).set_index("person").to_parquet(path)
    ),
    "lists.csv": lambda frame, path: frame.assign(hobbies=frame.hobbies.str.split("|")).to_csv(
        path, index=False
    ),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "columns.json": lambda frame, path: frame.set_index("person").to_json(path),
    "keyed.json": lambda frame, path: frame.set_index("person").to_json(path, orient="index"),
    "a.db": _to_sqlite,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_attributes(tmp_path, name):
    SAVERS[name](PEOPLE, tmp_path / name)
    part = "people" if name.endswith("db") else None
    graph = read_graph(EDGES, attributes=tmp_path / name, attribute_table=part)
    assert whole_graph_hash(graph) == whole_graph_hash(read_graph(EDGES, attributes=PEOPLE))


@pytest.mark.parametrize(
    "text",
    [
        "zed,x / ann,x / bob,y / cy,y",
        "ann,x / zed,x / bob,y / cy,y",
        "People of 2024 / name,team / zed,x / ann,x / bob,y / cy,y",
        "People, 2024 /  / name,team / zed,x / ann,x / bob,y / cy,y",
        "# name,team / zed,x / ann,x / bob,y / cy,y",
        "#name,team / zed,x / ann,x / #name,team / bob,y / cy,y",
        "wer,was / zed,x / ann,x / bob,y / cy,y",
        "team,name / x,zed / x,ann / #y,bob / #y,cy",
        "team / zed x / ann x / bob y / cy y",
    ],
)
def test_no_row_is_lost_as_a_title_and_no_header_becomes_a_node(read, text):
    found = read(text).report.node_table
    assert (found.matched, found.only_in_table) == (3, 1)
    assert [(c.type, c.filled, c.distinct) for c in found.columns] == [("category", 4, 2)]


@pytest.mark.parametrize("row", ["{},a;b;c{}", '{},"a; b\nc; {}"', "{}::a, b::c{}"])
def test_separators_inside_cells_do_not_mislead(read, row):
    text = " / ".join(row.format(k, k % 3) for k in range(40))
    assert read(text, RING).report.node_table.matched == 40


def test_a_table_may_have_ids_alone(read):
    attributes = read("name / ann / bob / cy / zed").graph.attributes
    assert (attributes.table.columns, attributes.is_extra.sum()) == ((), 1)


def test_the_graphs_separator_and_encoding_are_borrowed(tmp_path):
    (tmp_path / "edges").write_bytes("аня~боря\nборя~вера\n".encode("cp1251"))
    (tmp_path / "nodes").write_bytes("id~дом\nаня~а\nборя~а\nвера~б\n".encode("cp1251"))
    graph = read_graph(
        tmp_path / "edges", attributes=tmp_path / "nodes", separator="~", encoding="cp1251"
    )
    assert words_of(graph, "дом") == ["а", "а", "б"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "key,team / p1,x / p2,x / p3,y",
            {},
            "matches best is 'key'.* 0 of 3 names.*--attribute-id",
        ),
        ("id,team / ann,x / bob,y / cy,y / ann,y", {}, "'ann' is on line 2 and on line 5.*'team'"),
        ("id,team / ann,x / bob,y / ,y", {}, "line 4 has no node name"),
        ("id,team / ann,x / bob,y,z / cy,y / dee,x", {}, "line 3 has 3 cells"),
        ("a b c / d e f g h / i j k l / m n o p q r", {}, "free text on each line"),
        ("id,team / ann,x / bob,y", {"name_column": "nom"}, "--name-column names 'nom'.*'team'"),
        ("id,team / ann,x / bob,y", {"attribute_types": "team=word"}, "category"),
        ("id,team / ann,1 / bob,y", {"attribute_types": "team=number"}, "line 3, 'y' is not a"),
    ],
)
def test_faults_are_named(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_repeat_with_the_same_values_is_dropped(read):
    found = read("id,team / ann,x / bob,y / cy,y / ann,x")
    assert "1 repeated row dropped" in found.lines()[-2]


def test_names_that_differ_in_spelling_are_pointed_out(read):
    [warning] = read("id,team / Ann,x / bob,y / cy,y / dee,x").report.warnings
    assert "'Ann'" in warning


def test_numbers_do_not_match_by_chance():
    shuffled, teams = np.random.default_rng(0).permutation(40), list("xy") * 20

    def matched_by(**columns):
        frame = pd.DataFrame(columns | {"team": teams})
        return read_source(RING, tables=frame).report.node_table.matched_by

    assert matched_by() == ["by column 1"]
    assert matched_by(id=shuffled + 10**6, days=shuffled // 2, new_id=shuffled) == [
        "by column 'new_id'"
    ]
    assert matched_by(rank=shuffled, id=range(40)) == ["by column 'id'"]
    assert matched_by(row=range(40), node=shuffled + 15) == ["by column 'node'"]
    with pytest.raises(InputError, match=r"'id' and 'new_id' match .* --attribute-id"):
        matched_by(id=range(40), new_id=shuffled)
    with pytest.raises(InputError, match="may match by chance"):
        matched_by(id=shuffled + 10**6)


def test_matrices_of_every_format_agree(tmp_path):
    import torch

    matrix = sparse.random_array((42, 30), density=0.2, random_state=0, dtype=np.float32)
    sparse.save_npz(tmp_path / "a.npz", matrix)
    np.save(tmp_path / "a.npy", matrix.toarray())
    np.savez(tmp_path / "b.npz", x=matrix.toarray()[::-1], y=np.zeros(42), ids=np.arange(42)[::-1])
    scipy.io.savemat(tmp_path / "a.mat", {"network": np.eye(3), "Attributes": matrix})
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix.astype(float), precision=17)
    tensor = torch.tensor(matrix.toarray())
    sources = [matrix, tensor, tensor.to_sparse(), *tmp_path.iterdir()]
    graphs = [read_graph(RING, attributes=source) for source in sources]
    assert len(set(map(whole_graph_hash, graphs))) == 1
    [column] = graphs[0].attributes.table.columns
    assert (column.name, column.type, column.is_sparse) == ("matrix", "vector", True)
    assert graphs[0].labels.tolist() == list(range(42))


def test_a_matrix_counts_from_one_where_the_graph_does():
    found = read_source(np.array(RING) + 1, tables=np.eye(40)).report.node_table
    assert (found.matched_by, found.matched) == (["by row number from 1"], 40)


def test_two_tables_may_describe_the_same_nodes():
    names = pd.DataFrame({"id": range(40), "title": [f"N{k}" for k in range(40)]})
    graph = read_graph(RING, attributes=[np.eye(40), names], name_column="title")
    assert (graph.display_names[7], graph.attributes.table.length) == ("N7", 41)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "json", None])
def test_a_graphs_own_node_data(tmp_path, suffix):
    source = nx.Graph(EDGES)
    nx.set_node_attributes(source, {"ann": "x", "bob": "x", "cy": "y"}, "team")
    if suffix == "json":
        (tmp_path / "g.json").write_text(json.dumps(nx.node_link_data(source, edges="links")))
    elif suffix:
        getattr(nx, f"write_{suffix}")(source, tmp_path / f"g.{suffix}")
    source = tmp_path / f"g.{suffix}" if suffix else source
    assert words_of(read_graph(source, attributes="graph"), "team") == ["y", "x", "x", "", ""]
    assert "--attributes graph" in read_source(source).report.holds["node data"]


@needs_dgl
def test_node_data_of_dgl():
    import torch

    source = import_dgl(torch.device("cpu")).graph(tuple(zip(*RING, strict=True)))
    source.ndata.update(feat=torch.rand(40, 3), train_mask=torch.arange(40) < 9)
    [column] = read_graph(source, attributes="graph").attributes.table.columns
    assert (column.name, column.values.shape) == ("feat", (41, 3))


def test_a_graph_keeps_its_ids_and_its_signals_are_its_node_data():
    signals = np.random.default_rng(0).normal(size=(40, 3))
    graph = Graph.from_edges(RING, signals=signals)
    read = read_graph(graph, attributes="graph")
    assert (read.names, read.attributes.rows.tolist()) == (None, list(range(40)))
    named = Graph.from_edges([(0, 1), (1, 2)], names=["dee", "bob", "ann"])
    read = read_graph(named, attributes=PEOPLE)
    assert read.names.tolist() == ["dee", "bob", "ann", "cy", "zed"]
    assert read_graph(read, attributes=PEOPLE[:2]).num_nodes == 3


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


def test_an_extra_node_takes_its_side_from_its_filled_columns(read):
    text = "id,age,genre / u1,20, / u2,30, / m1,,a / m2,,a / u3,40, / m3,,b / x,,"
    found = read(text, [("u1", "m1"), ("u2", "m2")], bipartite=True)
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


def test_inspect_shows_the_columns_and_keeps_the_flags(tmp_path):
    from oodlink.cli.main import app

    pd.DataFrame(EDGES, columns=["from", "to"]).to_csv(tmp_path / "e.csv", index=False)
    PEOPLE.to_csv(tmp_path / "n.csv", index=False)
    flags = ["--attributes", str(tmp_path / "n.csv"), "--attribute-types", "height=ignore"]
    words = ["inspect", str(tmp_path / "e.csv"), *flags]
    text = CliRunner().invoke(app, words).stdout
    assert "dorm     category: 4 filled, 2 values" in text
    assert shlex.join(flags) in text
    found = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert found["reading"]["node_table"]["columns"][1]["ignored"] == "--attribute-types says so"


def test_settings_files_take_one_value_or_several(tmp_path):
    given = {"attributes": "a,b.csv", "attribute_types": {"a": "text"}, "attribute_missing": 0}
    options = TypeAdapter(ReadOptions).validate_python(given | {"attribute_columns": "none"})
    assert shlex.join(as_flags(options)) == (
        "--attributes a,b.csv --attribute-columns none --attribute-types a=text "
        "--attribute-missing 0"
    )
    lines = '[graphs.mine]\ngraph = "e.csv"\nread.attributes = ["n.csv", "graph"]'
    (tmp_path / "e.toml").write_text(f'experiment = "attributes"\n{lines}')
    read = load_experiment(str(tmp_path / "e.toml")).graphs["mine"].read
    assert read.attributes == (str(tmp_path / "n.csv"), "graph")
    assert read.attribute_files == read.attributes[:1]
    assert _read_otherwise("1", {}, ReadOptions()) == []
    assert _read_otherwise("1", {"attributes": ["x.csv", "graph"]}, read) == []
    assert "--attributes" in _read_otherwise("1", {}, read)[0]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.db"])
def test_a_changed_table_is_a_changed_input(tmp_path, monkeypatch, name):
    monkeypatch.setattr(intake, "QUIET_SECONDS", 0)
    edges, table = str(tmp_path / "edges.db"), tmp_path / name
    with closing(sqlite3.connect(edges)) as database:
        pd.DataFrame(EDGES, columns=["from", "to"]).to_sql("edges", database, index=False)
    options, seen = (
        ReadOptions(attributes=table, attribute_table="people" * ("db" in name) or None),
        set(),
    )
    for frame in (PEOPLE, PEOPLE.replace("north", "east")):
        table.unlink(missing_ok=True)
        SAVERS[name](frame, table)
        contents = intake.contents_of(edges, options)
        assert intake.read_settled(edges, options)[1].contents == contents
        seen |= {source_fingerprint(edges, options), tuple(contents)}
    assert len(seen) == 4
