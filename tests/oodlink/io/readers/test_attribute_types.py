"""Telling the types of a node table's columns, and encoding them."""

import sys

import numpy as np
import pandas as pd
import pytest

from oodlink import Graph, InputError
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source

COUNT = 600
GRAPH = Graph.from_edges([(0, 1)], COUNT)
rng = np.random.default_rng(0)
WORDS = ["graph", "neural", "bayesian", "network", "the", "protein", "folding", "markov", "chain"]


def read(options=None, **columns):
    frame = pd.DataFrame({"node": range(len(next(iter(columns.values())))), **columns})
    return read_source(GRAPH, ReadOptions(**options or {}), frame)


def only_column(cells, **options):
    [column] = read(options, c=cells).graph.attributes.table.columns
    return column


def joined(items, separator, least, most):
    return [separator.join(rng.choice(items, rng.integers(least, most + 1))) for _ in range(COUNT)]


CASES = {
    "few codes": ("category", rng.integers(0, 8, COUNT)),
    "many codes": ("category", rng.choice(rng.permutation(9000)[:150], COUNT)),
    "in turn": ("category", rng.integers(1, 41, COUNT)),
    "padded": ("category", [f"{k:05}" for k in rng.integers(0, 300, COUNT)]),
    "flag": ("category", rng.random(COUNT) < 0.3),
    "town": ("category", rng.choice(["New York", "Paris, Texas", "Rome"], COUNT)),
    "lived": ("number", rng.normal(40, 12, COUNT).round()),
    "visits": ("number", rng.lognormal(5, 2, COUNT).round()),
    "age": ("number", rng.integers(18, 24, COUNT)),
    "commas": ("number", [f"{x:.2f}".replace(".", ",") for x in rng.random(COUNT) * 99]),
    "money": ("number", [f"${x:,.2f}" for x in rng.random(COUNT) * 9999]),
    "joined": ("number", pd.date_range("2020-01-01", periods=COUNT)),
    "born": ("number", pd.date_range("2020-01-01", periods=COUNT).strftime("%d.%m.%Y")),
    "bars": ("tags", joined(WORDS, "|", 1, 3)),
    "with commas": ("tags", joined(WORDS, ", ", 1, 3)),
    "whole tags": ("tags", [str(list(range(k % 5, 7))) for k in range(COUNT)]),
    "bio": ("text", joined(WORDS, " ", 5, 12)),
    "chinese": ("text", joined(["中国", "声音", "大学", "网络", "北京"], "", 4, 8)),
    "printed": ("vector", [str(row) for row in rng.normal(size=(COUNT, 5))]),
    "listed": ("vector", [None, *rng.normal(size=(COUNT - 1, 5)).tolist()]),
    "other_id": (None, rng.permutation(10**6)[:COUNT] + 10**6),
    "url": (None, [f"https://example.org/{k}?a,b" for k in range(COUNT)]),
    "same": (None, ["x"] * COUNT),
    "empty": (None, ["NA"] * COUNT),
}


@pytest.mark.parametrize("title", CASES)
def test_a_type_is_told_and_rows_have_length_one(title):
    kind, cells = CASES[title]
    found = read(**{title: cells})
    assert found.report.node_table.columns[-1].type == kind
    assert found.report.warnings == []
    for column in found.graph.attributes.table.columns:
        values = column.values.toarray() if column.is_sparse else column.values
        assert values.dtype == np.float32
        assert np.allclose(np.linalg.norm(values, axis=1), column.is_filled, atol=1e-5)
        assert column.is_filled.sum() >= COUNT - 1
        assert not column.is_filled[-1]


def test_numbers_are_less_alike_the_further_apart():
    column = only_column(np.exp(np.arange(COUNT) / 10.5))
    for row in (0, 250, 500):
        assert (np.diff(column.values[row:COUNT:10] @ column.values[row]) <= 1e-7).all()
    assert column.numbers[0] == 1
    assert only_column(CASES["joined"][1]).numbers is None


def test_words_name_the_places():
    assert {"bayesian network", "graph"} <= set(words := only_column(CASES["bio"][1]).words)
    assert "the" not in words
    assert "中国" in only_column(CASES["chinese"][1]).words
    assert only_column(['["a, b", "c"]', "['c']", "[]"] * 200).words == ("a, b", "c")


def test_the_user_corrects_types_and_gaps():
    codes = np.arange(COUNT) % 4
    assert only_column(codes, attribute_missing=0).words == ("1", "2", "3")
    assert only_column(codes, attribute_types={"c": "number"}).numbers[:3].tolist() == [0, 1, 2]
    assert only_column(CASES["bars"][1], attribute_types="c=text").type == "text"
    for chosen, names in (("b", ["b"]), ("none", [])):
        table = read({"attribute_columns": chosen}, a=codes, b=codes).graph.attributes.table
        assert [column.name for column in table.columns] == names


def test_doubtful_values_are_never_read_silently():
    stray = read(c=["unknown", *map(str, rng.random(COUNT - 1))])
    assert "'unknown' on row 1" in stray.report.warnings[0]
    for cells in (["1,234", "5,678", "9,000"], ["01/02/2024", "03/04/2024", "05/06/2024"]):
        found = read(c=cells * 200)
        assert "it was ignored" in found.report.warnings[0]
        assert found.graph.attributes.table.columns == ()


def test_spellings_of_numbers_and_categories():
    for mark in ",.":
        found = read(price=["35", f"1{mark}200", f"4{mark}410"])
        assert found.graph.attributes.table.columns[0].numbers[:3].tolist() == [35, 1200, 4410]
        assert "thousands" in found.report.warnings[0]
    assert only_column(["é", "e\u0301", "a"] * 2).words == ("a", "é")
    assert "'Red' and 'red'" in read(c=["red", "Red", "blue"] * 2).report.warnings[0]


def test_many_numeric_columns_are_one_vector():
    matrix = rng.normal(5, 2, (COUNT, 20)).astype(np.float32)
    columns = {f"f{k}": matrix[:, k] for k in range(20)} | {"age": CASES["age"][1]}
    vector, age = read(**columns).graph.attributes.table.columns
    assert (vector.name, vector.type, age.type) == ("f0..f19", "vector", "number")
    scaled = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    expected = scaled / np.linalg.norm(scaled, axis=1, keepdims=True)
    assert np.allclose(vector.values[:-1], expected, atol=1e-4)
    [chosen] = read({"attribute_columns": "f0..f19"}, **columns).graph.attributes.table.columns
    assert np.array_equal(chosen.values, vector.values)


def test_a_text_model_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"oodlink\[text\]"):
        read({"text_model": "any"}, bio=CASES["bio"][1])
    assert "no effect" in read({"text_model": "any"}, age=CASES["age"][1]).report.warnings[0]


@pytest.mark.slow
def test_a_text_model_sees_what_words_do_not(tmp_path):
    pytest.importorskip("sentence_transformers")
    texts = [
        "a small dog barks",
        "the puppy is noisy",
        "tax law in France",
        "a small fiscal reform",
    ]
    options = {"text_model": "sentence-transformers/all-MiniLM-L6-v2"}
    words, vectors = read(options, bio=texts).graph.attributes.table.columns
    assert (words.type, vectors.type, vectors.name) == ("text", "vector", "bio (all-MiniLM-L6-v2)")
    alike = vectors.values[:4] @ vectors.values[:4].T - 2 * np.eye(4)
    assert alike.argmax(axis=1).tolist() == [1, 0, 3, 2]
    with pytest.raises(InputError, match="Cannot load --text-model"):
        read({"text_model": tmp_path}, bio=texts)
