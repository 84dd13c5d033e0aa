"""What becomes of edges that are sent in unusual ways, at once and after a restart."""

import pandas as pd

from tests.graphs import clustered_graph, write_rows
from tests.live_server import serving
from tests.running import PROJECT

EXAMPLES = PROJECT / "examples"
EDGES = [(f"n{i}", f"n{j}") for i, j in clustered_graph(60).edges]


def table(tmp_path, column, values):
    rows = pd.DataFrame(EDGES, columns=["source", "target"]).assign(**{column: values})
    rows.to_csv(file := tmp_path / "edges.csv", index=False)
    return file


def test_events_that_each_passed_the_limit_on_times_are_all_there_after_a_restart(tmp_path):
    file = table(tmp_path, "t", range(len(EDGES)))
    arguments = file, tmp_path / "state", "recency", "20"
    with serving(*arguments, time_column="t", time_format="number") as client:
        for step in (1.5, 2.5, 4):
            sent = {"source": "n1", "target": f"x{step}", "time": step * len(EDGES)}
            assert client.add(sent)["added"] == 1
        assert "far in the past" in client.add(sent | {"time": -1e18})["error"]
    with serving(*arguments, time_column="t", time_format="number") as client:
        assert client.health()["status"] == "ok"
        assert client.links("x4", k=1)[0]["target"] == "n1"


def test_a_time_may_have_the_format_of_the_file(tmp_path):
    file = table(tmp_path, "day", [f"{1 + k % 28:02}.03.2025" for k in range(len(EDGES))])
    reading = {"time_column": "day", "time_format": "%d.%m.%Y"}
    with serving(file, tmp_path / "state", "recency", "3d", **reading) as client:
        for time, added in (("01.04.2025", 1), ("2025-04-01", 0)):
            assert client.add({"source": "n1", "target": "x", "time": time})["added"] == added


def test_a_readable_name_stands_for_its_node(tmp_path):
    papers = pd.read_csv(EXAMPLES / "papers.csv").drop_duplicates("title", keep=False)
    reading = {"attributes": str(EXAMPLES / "papers.csv"), "name_column": "title"}
    (first, title), other = papers.iloc[0, :2], papers.iloc[-1, 0]
    with serving(EXAMPLES / "citations.csv", tmp_path, "dice", **reading) as client:
        answer = client.add((title, other))
        assert (answer["added"], answer["new_nodes"]) == (1, 0)
        assert client.scores((first, other))[0]["probability"] == 1


def test_spellings_and_reverses_count_once_also_after_a_restart(tmp_path):
    write_rows(file := tmp_path / "edges.csv", EDGES)
    with serving(file, tmp_path / "state", "dice") as client:
        assert client.add(("\u00e9", "n1"), ("e\u0301", "n2"))["new_nodes"] == 1
        assert client.add(("e\u0301", "n3"), ("n1", "\u00e9"))["added"] == 1
        assert "oodlink_stored_edges 3" in client.get("/metrics").text
    with serving(file, tmp_path / "state", "dice") as client:
        pairs = [("\u00e9", f"n{k}") for k in (1, 2, 3)]
        assert [row["probability"] for row in client.scores(*pairs)] == [1, 1, 1]


def test_a_link_has_one_sign(tmp_path):
    file = table(tmp_path, "weight", [(1, 1, -1)[k % 3] for k in range(len(EDGES))])
    with serving(file, tmp_path / "state", signed=True) as client:
        answer = client.add(("n1", "positive", "x"), ("n1", "negative", "x"))
        assert (answer["added"], answer["errors"][0]["index"]) == (1, 1)
        assert "other sign" in client.add(("n1", "negative", "x"))["error"]
        assert client.scores(("n1", "negative", "x"))[0]["probability"] == 0


def test_the_least_weight_of_the_file_holds_for_sent_edges(tmp_path):
    file = table(tmp_path, "weight", 5)
    with serving(file, tmp_path / "state", "dice", min_weight=3) as client:
        sent = {"source": "n1", "target": "x", "weight": 0.1}
        assert "--min-weight" in client.add(sent)["error"]


def test_a_new_user_may_have_the_number_of_an_item(tmp_path):
    write_rows(file := tmp_path / "edges.csv", [(k % 20, 20 + k % 31) for k in range(200)])
    with serving(file, tmp_path / "state", "paths-3", bipartite=True) as client:
        assert "other side" in client.add(("30", "3"))["error"]
        assert client.add(("20", "30"))["new_nodes"] == 1
