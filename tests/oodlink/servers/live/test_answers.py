"""The service gives the rows of `predict` on every kind of graph, also after new edges."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from oodlink import LinkPredictor, read_graph
from tests.graphs import brief_training, drug_triples, messages, write_rows  # noqa: F401
from tests.live_server import serving
from tests.oodlink.prediction.test_sides import RATINGS
from tests.running import PROJECT

EXAMPLES = PROJECT / "examples"
NOVEL, PAPERS = EXAMPLES / "les_miserables.tsv", {"attributes": str(EXAMPLES / "papers.csv")}


def assert_same_rows(served, predicted):
    pd.testing.assert_frame_equal(
        pd.DataFrame(served), predicted.links, check_dtype=False, check_like=True, rtol=1e-4
    )


@pytest.fixture(scope="module")
def novel(tmp_path_factory):
    with serving(NOVEL, tmp_path_factory.mktemp("state")) as client:
        yield client


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize(
    ("file", "reading", "model", "nodes"),
    [
        (NOVEL, {}, "pretrained", ["Cosette"]),
        (EXAMPLES / "purchases.csv", {"bipartite": True}, "pretrained", [0, -1]),
        (EXAMPLES / "drugs.tsv", {"format": "triples"}, "best-rule", [0, -1]),
        (
            EXAMPLES / "citations.csv",
            PAPERS | {"name_column": "title"},
            "lookalike",
            ["p1", "p180"],
        ),
    ],
    ids=["plain", "two-sided", "typed", "attributes"],
)
def test_links_and_scores_are_those_of_predict(tmp_path, file, reading, model, nodes):
    graph = read_graph(file, **reading)
    predictor = LinkPredictor(model).fit(graph)
    predictor.save(tmp_path / "model")
    with serving(file, tmp_path / "state", tmp_path / "model", **reading) as client:
        for node in (node if isinstance(node, str) else graph.names[node] for node in nodes):
            links = client.links(node, k=4)
            assert_same_rows(
                links, predictor.predict_links(per_node=4, nodes=[node], self_check=False)
            )
            pairs = [
                {k: row[k] for k in ("source", "relation", "target") if k in row} for row in links
            ]
            for scored, row in zip(client.scores(*pairs), links, strict=True):
                assert scored["probability"] == pytest.approx(row["probability"], rel=1e-4)
                assert scored["reason"] == row["reason"]


def test_a_bad_pair_gets_its_own_error(novel):
    rows = novel.scores(
        ("Cosette", "Nobody"),
        ("Cosette", "Fantine"),
        {"source": "Cosette"},
        ("Cosette", "Cosette"),
        ("Cosette", 1.10),
        ["Cosette", "Fantine"],
        ("Cosette", "treats", "Fantine"),
        ("Cosette", "Valjean"),
    )
    causes = (
        "'Nobody', which is not a node",
        None,
        "`target`",
        "itself",
        "string",
        "an object",
        "no relations",
    )
    for row, cause in zip(rows, causes, strict=False):
        assert cause in row["error"] if cause else 0 < row["probability"] < 1
    assert (rows[-1]["probability"], rows[-1]["reason"]) == (1, "A known link")
    assert novel.get("/v1/links?node=Nobody").status_code == 404


def test_requests_at_one_time_each_get_their_own_answers(novel):
    names = read_graph(NOVEL).names.tolist()
    batches = [
        [(name, other) for other in names[: 1 + 9 * k] if other != name]
        for k, name in enumerate(names[60:69])
    ]
    with ThreadPoolExecutor(9) as pool:
        answers = list(pool.map(lambda pairs: novel.scores(*pairs), batches))
    assert [[(row["source"], row["target"]) for row in rows] for rows in answers] == batches


def test_new_edges_and_nodes_count_in_the_next_answer_and_only_once(tmp_path):
    edges = [("Newcomer", "Cosette"), ("Newcomer", "Marius"), ("Fantine", "Marius")]
    with serving(NOVEL, tmp_path) as client:
        answer = client.add(*edges, ("Marius", "Fantine"), ("Valjean", "Cosette"), ("x", "x"))
        assert [answer[key] for key in ("added", "known", "new_nodes")] == [3, 2, 1]
        assert [error["index"] for error in answer["errors"]] == [5]
        links, health = client.links("Newcomer"), client.health()
        assert client.add(*edges) == {"added": 0, "known": 3, "new_nodes": 0, "errors": []}
        assert (client.links("Newcomer"), client.health()) == (links, health)
        served = client.scores(*((row["source"], row["target"]) for row in links))
    graph = read_graph(NOVEL)
    grown = read_graph([*map(tuple, graph.names[graph.edges]), *edges])
    expected = (
        LinkPredictor("pretrained")
        .fit(grown)
        .decision_function([("Newcomer", row["target"]) for row in links])
    )
    assert [row["score"] for row in served] == pytest.approx(expected, abs=1e-4)
    with serving(NOVEL, tmp_path) as client:
        assert client.links("Newcomer") == links


def test_a_typed_edge_keeps_to_its_kinds_and_gives_a_new_node_one(tmp_path):
    file = write_rows(tmp_path / "drugs.tsv", drug_triples(), separator="\t")
    with serving(file, tmp_path / "state", "best-rule", format="triples") as client:
        answer = client.add(
            ("new", "binds", "gene1"),
            ("new", "causes", "disease1"),
            ("disease1", "treats", "drug1"),
            ("drug1", "cures", "disease1"),
            ("drug1", "disease1"),
        )
        assert (answer["added"], [error["index"] for error in answer["errors"]]) == (
            1,
            [1, 2, 3, 4],
        )
        [best] = client.links("new", k=1, relation="treats")
        assert ("gene1", "causes", best["target"]) in drug_triples()
        assert client.scores(("disease1", "treats", "drug1"))[0]["probability"] == 0


def test_on_two_sides_an_edge_keeps_the_order_of_the_file(tmp_path):
    graph = read_graph(EXAMPLES / "purchases.csv", bipartite=True)
    first, second = graph.names[[0, -1]]
    with serving(EXAMPLES / "purchases.csv", tmp_path, bipartite=True) as client:
        assert "other side" in client.add((second, "new"))["error"]
        assert client.add(("new", second), (first, "newer"))["new_nodes"] == 2
        assert {row["target"] for row in client.links("new")} <= {
            *graph.names[graph.sides],
            "newer",
        }


def test_an_id_that_both_sides_have_means_the_first_unless_told_otherwise(tmp_path):
    write_rows(tmp_path / "ratings.csv", RATINGS.tolist(), ["user", "film"])
    write_rows(tmp_path / "films.csv", [(n, f"Film {n}") for n in range(8)], ["film", "title"])
    table = {"attributes": str(tmp_path / "films.csv"), "name_column": "title"}
    with serving(tmp_path / "ratings.csv", tmp_path, bipartite=True, **table) as client:
        assert {row["source"] for row in client.links("3")} == {"3"}
        assert {row["target"] for row in client.links("3", side=2)} == {"3"}
        assert client.links("Film 3") == client.links("3", side=2)
        found = client.get("/v1/nodes", params={"q": "3"}).json()["nodes"]
        assert sorted(node["side"] for node in found) == [1, 2]


@pytest.mark.parametrize("directed", [None, True])
def test_a_forecast_is_served_and_follows_new_events(tmp_path, directed):
    events = messages(days=12)
    events.to_csv(file := tmp_path / "events.csv", index=False)
    last, graph = int(events["time"].max()), read_graph(file, directed=directed)
    with serving(file, tmp_path / "state", "recency", "2d", directed=directed) as client:
        for links in ("any", "new"):
            expected = LinkPredictor("recency").forecast(
                graph,
                horizon="2d",
                per_node=3,
                nodes="n5",
                links=links,
                backtests=0,
                search="exact",
            )
            assert_same_rows(client.links("n5", k=3, links=links), expected)
        sent = [{"source": "n5", "target": "new", "time": last + k} for k in range(40)]
        assert (client.add(*sent)["added"], client.add(*sent)["added"]) == (40, 0)
        assert client.links("n5", k=1)[0]["target"] == "new"
        assert "needs the `time`" in client.add(("n5", "n6"))["error"]
        assert "future" in client.add({**sent[0], "time": 9 * 10**10})["error"]
