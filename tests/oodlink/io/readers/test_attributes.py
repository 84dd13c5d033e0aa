"""Node tables in every format, and matching their rows to a graph."""

import json
import shlex
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import scipy.io
from pydantic import TypeAdapter
from scipy import sparse
from typer.testing import CliRunner

from oodlink import InputError, read_graph
from oodlink.cli.graph_options import as_flags
from oodlink.experiments.loading import load_experiment
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source, source_fingerprint
from oodlink.ops.registry.by_hand import _read_otherwise
from oodlink.ops.retraining import intake
from tests.node_tables import EDGES, PEOPLE, RING, words_of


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
def test_no_row_is_lost_as_a_title_and_no_header_becomes_a_node(read_table, text):
    found = read_table(text).report.node_table
    assert (found.matched, found.only_in_table) == (3, 1)
    assert [(c.type, c.filled, c.distinct) for c in found.columns] == [("category", 4, 2)]


@pytest.mark.parametrize("row", ["{},a;b;c{}", '{},"a; b\nc; {}"', "{}::a, b::c{}"])
def test_separators_inside_cells_do_not_mislead(read_table, row):
    text = " / ".join(row.format(k, k % 3) for k in range(40))
    assert read_table(text, RING).report.node_table.matched == 40


def test_a_table_may_have_ids_alone(read_table):
    attributes = read_table("name / ann / bob / cy / zed").graph.attributes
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
def test_faults_are_named(read_table, text, options, message):
    with pytest.raises(InputError, match=message):
        read_table(text, **options)


def test_a_repeat_with_the_same_values_is_dropped(read_table):
    found = read_table("id,team / ann,x / bob,y / cy,y / ann,x")
    assert "1 repeated row dropped" in found.lines()[-2]


def test_names_that_differ_in_spelling_are_pointed_out(read_table):
    [warning] = read_table("id,team / Ann,x / bob,y / cy,y / dee,x").report.warnings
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
