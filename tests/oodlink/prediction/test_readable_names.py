from dataclasses import replace

import pandas as pd
import pytest

from oodlink import InputError, LinkPredictor, read_graph
from oodlink.graph.labels import Labels
from oodlink.io.readers.pair_lists import find_pair, read_exclusions, read_pairs
from tests.graphs import clustered_graph, drug_triples, messages

HOSTILE = ["=1+1", "</script><b>x</b>", "a\x1b[31m\nb", 'say "no", twice', "", "twin", "twin"]


def named(graph, names=None):
    names = names or [f"Name of {name}" for name in graph.names]
    return replace(graph, display_names=names)


@pytest.fixture(scope="module")
def graph():
    plain = read_graph([(f"id{i}", f"id{j}") for i, j in clustered_graph(30).edges])
    return named(plain, [*HOSTILE, *(f"Person {k}" for k in range(len(HOSTILE), 30))])


@pytest.fixture(scope="module")
def predictor(graph):
    return LinkPredictor("resource-allocation").fit(graph)


@pytest.fixture(scope="module")
def found(predictor):
    return predictor.predict_links(per_node=2, self_check=False)


def test_a_label_has_the_id_only_where_the_name_is_shared(graph):
    labels = Labels(graph)
    assert [labels[k] for k in (2, 4, 5, 7)] == ["a\\x1b[31m\\nb", "id4", "twin (id5)", "Person 7"]
    sided = read_graph([(1, 1), (1, 2), (2, 2)], bipartite=True)
    labels = Labels(named(sided, ["Ann", "", "Alien", ""]))
    assert [labels[k] for k in range(4)] == ["Ann", "2 (side 1)", "Alien", "2 (side 2)"]


def test_names_follow_the_released_columns_and_change_no_row(graph, predictor, found):
    plain = replace(graph, display_names=None)
    bare = predictor.predict_links(plain, per_node=2, self_check=False).links
    assert list(found.links) == [*bare, "source_name", "target_name"]
    assert found.links.iloc[:, :3].equals(bare.iloc[:, :3])
    names = dict(zip(found.links["source"], found.links["source_name"], strict=True))
    assert [names[f"id{k}"] for k in (0, 4, 5)] == ["=1+1", "id4", "twin"]
    assert found.links["reason"].str.contains("Person").any()
    lines = found._lines(len(found))
    assert any("Person 9 (id9) – " in line for line in lines)
    assert all(map(str.isprintable, lines))
    assert "\x1b" not in repr(predictor.predict_links(top=2, nodes="id2", self_check=False))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_a_table_with_names_is_read_back_as_pairs(graph, found, tmp_path, suffix):
    found.write(path := tmp_path / f"links.{suffix}", degrees=True)
    assert read_pairs(path, graph).tolist() == found.pairs.tolist()
    assert len(read_exclusions(path, graph)) == len(set(map(frozenset, found.pairs.tolist())))
    if suffix == "csv":
        assert "'=1+1" in set(pd.read_csv(path)["source_name"])


def test_typed_answers_keep_their_query_last_and_are_read_back(tmp_path):
    graph = named(read_graph(triples := drug_triples(30), format="triples"))
    asked = [(triples[0][0], "treats", "?")]
    predictor = LinkPredictor("resource-allocation").fit(graph)
    found = predictor.predict_links(per_node=3, queries=asked, self_check=False)
    assert " ".join(found.links_with_degrees) == (
        "source relation target probability reason source_name target_name source_degree "
        "target_degree lift query"
    )
    found.write(path := tmp_path / "links.csv", degrees=True)
    assert read_pairs(path, graph)[:, :2].tolist() == found.pairs.tolist()


@pytest.mark.parametrize("directed", [False, True])
def test_a_forecast_has_names_and_degrees_but_no_lift(directed):
    graph = named(read_graph(messages(20, 20, 20), directed=directed))
    found = LinkPredictor("resource-allocation").forecast(graph, horizon="3d", top=5, backtests=0)
    rows = found.links_with_degrees
    assert rows["target_name"].tolist() == [f"Name of {name}" for name in rows["target"]]
    assert list(rows)[-2:] == ["source_degree", "target_degree"]
    assert Labels(found._graph)[0].count("(") == 0


def test_a_readable_name_stands_for_an_id_unless_it_is_ambiguous(graph):
    assert find_pair(graph, "Person 9", "id12") == (9, 12)
    assert read_pairs([("Person 9", "Person 20"), ("id1", "=1+1")], graph).tolist() == [
        [9, 20],
        [1, 0],
    ]
    with pytest.raises(InputError, match="'twin', which is the name of 'id5' and 'id6'"):
        find_pair(graph, "twin", "id12")
    with pytest.raises(InputError, match="Did you mean 'Person 19'"):
        find_pair(graph, "Persn 19", "id12")
    sided = named(read_graph([(1, 1), (1, 2), (2, 2)], bipartite=True), ["2", "", "Alien", "Up"])
    # An id wins over a name, and a name tells the side where the id does not.
    assert find_pair(sided, "Alien", "2") == (2, 1)


def test_an_explanation_has_names_beside_ids_only_if_the_graph_has_any(graph, predictor):
    explained = predictor.explain("Person 9", "id2")
    assert str(explained).startswith("Person 9 (id9) – a\\x1b[31m\\nb (id2)\n")
    assert "\x1b" not in str(explained)
    facts = explained.as_dict()
    assert (facts["source"]["name"], facts["source"]["display_name"]) == ("id9", "Person 9")
    assert len(facts["path_names"]) == len(facts["paths"]) > 0
    assert all("display_name" in node for node in facts["target"]["lookalikes"])
    bare = predictor.explain("id9", "id2", replace(graph, display_names=None)).as_dict()
    assert "display_name" not in str(bare)
    assert "path_names" not in bare


def test_the_report_shows_and_finds_both_names_and_ids(found, page, tmp_path):
    found.write_report(path := tmp_path / "links.html")
    page.goto(path.as_uri())
    for words, name, own_id in (("id17", "Person 17", "id17"), ("<b>x", HOSTILE[1], "id1")):
        page.fill("#search", words)
        row = page.locator("#table tbody tr").first
        assert f"{name}\n{own_id}" in row.locator(".name").all_inner_texts()
        assert f"{name} ({own_id})" in row.locator("svg title").all_text_contents()
    assert page.locator("#table b").count() == 0
