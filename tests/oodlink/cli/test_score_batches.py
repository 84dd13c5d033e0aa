import io
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from oodlink import Graph, OodlinkWarning, read_graph
from oodlink.io.readers.pair_batches import read_batch
from oodlink.prediction.batches import answer_pairs, score_table
from tests.graphs import drug_triples, write_rows
from tests.running import PROJECT, refusal, succeeds

pytestmark = pytest.mark.filterwarnings("always::oodlink.OodlinkWarning")
SCORE = "score", PROJECT / "examples" / "les_miserables.tsv", "--model", "resource-allocation"
ROWS = [
    ("Cosete", "Fantine"),
    ("Cosette", "Fantine"),
    ("Javert", "Javert"),
    ("Javert", ""),
    ("Marrius", "007"),
    ("Marius", "Javert"),
]


def test_every_row_is_answered_or_marked(tmp_path):
    pairs = write_rows(tmp_path / "pairs.csv", ROWS)
    result = succeeds(*SCORE, pairs, "--out", "-", "--skip-unknown")
    rows = pd.read_csv(io.StringIO(result.stdout), dtype=str, na_filter=False)
    assert list(rows) == ["source", "target", "score", "problem"]
    assert list(zip(rows["source"], rows["target"], strict=True)) == ROWS
    assert np.flatnonzero(rows["problem"] == "").tolist() == [1, 5]
    assert np.flatnonzero(rows["score"] != "").tolist() == [1, 5]
    for row, words in ((0, "mean 'Cosette'"), (2, "itself"), (3, "lacks a name"), (4, "'007'")):
        assert words in rows["problem"][row]
    assert "4 of the 6 rows" in result.stderr

    alone = succeeds(*SCORE, write_rows(tmp_path / "good.csv", ROWS[1::4]), "--out", "-").stdout
    assert pd.read_csv(io.StringIO(alone), dtype=str)["score"].tolist() == [*rows["score"][1::4]]
    succeeds(*SCORE, pairs, "--out", out := tmp_path / "scores.parquet", "--skip-unknown")
    assert pq.read_table(out)["score"].null_count == 4
    again = succeeds(*SCORE, out, "--out", "-", "--skip-unknown")
    assert again.stdout == result.stdout


def test_the_error_names_the_ways_out(tmp_path):
    message = refusal(*SCORE, write_rows(tmp_path / "a.csv", ROWS[:2]), "--out", "-")
    assert "--skip-unknown" in message
    assert "--attributes" in message
    hopeless = write_rows(tmp_path / "b.csv", [ROWS[0], ROWS[2]])
    assert "--skip-unknown" not in refusal(*SCORE, hopeless, "--out", "-", "--skip-unknown")


def test_relations_sides_and_readable_names():
    graph = read_graph(triples := drug_triples(30), format="triples")
    source, relation, target = triples[0]
    with pytest.warns(OodlinkWarning, match=f"1 of the 2 rows.*mean '{relation}'"):
        batch = read_batch([triples[0], (source, f"{relation}x", target)], graph, None, True)
    assert [*score_table(batch, np.ones(1), True)["relation"]] == [relation, f"{relation}x"]

    sided = read_graph([("a", "x"), ("b", "y")], bipartite=True)
    sided = replace(sided, display_names=["Ann", "", "Up", "Up"])
    rows = [("Ann", "y"), ("a", "b"), ("b", "Up")]
    with pytest.warns(OodlinkWarning, match="one side"):
        table = pd.DataFrame(score_table(read_batch(rows, sided, None, True), np.ones(1), True))
    assert table[["source", "target", "source_name", "target_name"]].to_numpy().tolist() == [
        ["a", "y", "Ann", "Up"],
        ["a", "b", "Ann", "b"],
        ["b", "Up", "b", ""],
    ]
    assert "'x' and 'y'" in table["problem"][2]
    with pytest.warns(OodlinkWarning):
        answers = answer_pairs(rows, sided, lambda links: links[:, 1], skip_unknown=True)
    np.testing.assert_array_equal(answers, [3, np.nan, np.nan])


def test_many_unknown_names_are_quick():
    names = [f"gene{k}" for k in range(20_000)]
    graph = Graph.from_edges([(0, 1)], len(names), names=names)
    rows = [("gene0", "gene2"), *((f"x{name}", "gene1") for name in names[::-1])]
    start = time.process_time()
    with pytest.warns(OodlinkWarning, match="20,000 of"):
        problems = read_batch(rows, graph, None, True).problems()
    assert "mean 'gene19999'" in problems[1]
    assert "not a node" in problems[-1]
    assert time.process_time() - start < 10
