import io
import json
import random

import pandas as pd
import pytest

from oodlink import read_graph
from tests.graphs import CASES, clustered_graph
from tests.running import PROJECT, refusal, succeeds

EXAMPLE = PROJECT / "examples" / "les_miserables.tsv"
SAVED = PROJECT / "tests" / "stored" / "model-1-lookalike"


def predicted(graph, *flags):
    text = succeeds("predict", graph, "--out", "-", *flags).stdout
    return pd.read_csv(io.StringIO(text), dtype={"source": str, "target": str}, na_filter=False)


def pairs_of(rows):
    return list(zip(rows["source"], rows["target"], strict=True))


@pytest.mark.filterwarnings("always::oodlink.OodlinkWarning")
def test_the_example_gives_new_links_with_probabilities_reasons_and_a_check(tmp_path):
    out, page = tmp_path / "links.csv", tmp_path / "links.html"
    result = succeeds("predict", EXAMPLE, "--top", 20, "--out", out, "--report", page)
    rows, graph = pd.read_csv(out), read_graph(EXAMPLE)
    assert list(rows) == ["source", "target", "probability", "reason"]
    assert rows["probability"].is_monotonic_decreasing
    assert rows["probability"].iloc[-1] < 0.9
    assert not set(map(frozenset, pairs_of(rows))) & set(map(frozenset, graph.names[graph.edges]))
    said = " ".join(result.stdout.split())
    for words in ("assume that 10 %", "Self-check", "resource allocation", "degree alone"):
        assert words in said
    assert "pretrained model is used" in result.stderr
    assert rows["reason"][0] in page.read_text().replace("\\u2026", "…")

    source, target, probability, reason = rows.iloc[7]
    explained = json.loads(succeeds("explain", EXAMPLE, source, target, "--json").stdout)
    assert explained["probability"] == pytest.approx(probability, rel=1e-3)
    assert explained["reason"] == reason


def test_nodes_and_exclusions_narrow_the_search(tmp_path):
    (nodes := tmp_path / "nodes.txt").write_text("Valjean\nCosette\n")
    flags = "--nodes", nodes, "--no-self-check"
    six = predicted(EXAMPLE, "--per-node", 6, *flags)
    assert six["source"].value_counts().to_dict() == {"Valjean": 6, "Cosette": 6}
    succeeds("predict", EXAMPLE, "--per-node", 3, *flags, "--out", tested := tmp_path / "a.xlsx")
    following = predicted(EXAMPLE, "--per-node", 3, *flags, "--exclude", tested)
    assert pairs_of(following) == pairs_of(six[six.groupby("source").cumcount() >= 3])


def test_the_missing_share_scales_probabilities_and_keeps_the_order():
    usual, fewer = (
        predicted(EXAMPLE, "--top", 60, "--no-self-check", "--missing", m) for m in (0.1, 0.01)
    )
    assert pairs_of(usual) == pairs_of(fewer)
    assert usual["probability"][59] / fewer["probability"][59] == pytest.approx(11, rel=0.01)


def test_a_saved_model_predicts_by_name_whatever_the_order_of_rows(tmp_path):
    rows = [f"gene {i},gene {j}\n" for i, j in clustered_graph(80).edges]
    results = []
    for path in (tmp_path / "sorted.csv", tmp_path / "shuffled.csv"):
        path.write_text("".join(rows))
        results.append(predicted(path, "--top", 10, "--model", SAVED, "--no-self-check"))
        random.Random(0).shuffle(rows)
    assert results[0].equals(results[1])
    assert results[0]["source"].str.startswith("gene ").all()


@pytest.mark.parametrize(
    ("case", "flags", "only"),
    [("one_gap.txt", [], ("a", "e")), ("two_sides.tsv", ["--bipartite"], ("d1", "p2"))],
)
def test_the_only_unlinked_pair_is_the_only_row(case, flags, only):
    assert pairs_of(predicted(CASES / case, "--top", 10, *flags)) == [only]


@pytest.mark.parametrize("case", ["two_parts.txt", "star.txt", "self_loop.tsv", "names.csv"])
@pytest.mark.parametrize("model", ["lookalike", "adamic-adar"])
def test_awkward_graphs_get_probabilities_and_reasons(case, model):
    rows = predicted(CASES / case, "--per-node", 2, "--model", model)
    assert rows["probability"].between(0, 1, inclusive="neither").all()
    assert rows["reason"].str.len().min() > 0
    assert {*rows["source"], *rows["target"]} <= set(read_graph(CASES / case).names)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([CASES / "complete.txt", "--top", 5], "no unlinked pair exists"),
        ([EXAMPLE], "either --top K"),
        ([EXAMPLE, "--top", 5, "--per-node", 5], "either --top K"),
        ([EXAMPLE, "--top", 0], "1 or more"),
        ([EXAMPLE, "--per-node", 10**20], "at most"),
        ([EXAMPLE, "--top", 5, "--exclude-columns", "1,2"], "give --exclude FILE"),
        ([EXAMPLE, "--top", 5, "--missing", 10], "above 0 and under 1"),
        ([EXAMPLE, "--top", 5, "--report", "links.csv"], "name of a page"),
        ([EXAMPLE, "--top", 5, "--search", "exakt"], "'exact'"),
    ],
)
def test_a_bad_request_is_refused(arguments, cause, tmp_path):
    assert cause in refusal("predict", *arguments, "--out", tmp_path / "links.csv")
    assert list(tmp_path.iterdir()) == []


def test_rows_keep_their_sides_where_the_sides_share_names(tmp_path):
    (graph := tmp_path / "ratings.csv").write_text("user,item\n1,1\n2,1\n2,2\n")
    flags = "--bipartite", "--per-node", 1, "--model", "paths-3"
    succeeds("predict", graph, *flags, "--out", out := tmp_path / "links.xlsx")
    rows = predicted(graph, *flags)
    assert pairs_of(rows) == [("1", "2")] * 2
    assert sorted(rows["listed_for"]) == ["source", "target"]
    assert "is left" in refusal("predict", graph, *flags, "--out", "-", "--exclude", out)


def test_explain_needs_an_unlinked_pair():
    assert "Nothing can be predicted" in refusal("explain", CASES / "complete.txt", "a", "b")


def test_a_glob_is_one_graph_and_never_takes_in_the_output(tmp_path):
    for day, text in enumerate(["a b\nb c\n", "a c\nc d\nb d\n"]):
        (tmp_path / f"{day}.csv").write_text(text)
    assert pairs_of(predicted(tmp_path / "*.csv", "--top", 5)) == [("a", "d")]
    assert "an input" in refusal(
        "predict", tmp_path / "*.csv", "--top", 5, "--out", tmp_path / "x.csv"
    )


def test_explain_suggests_a_name():
    assert "Did you mean 'Valjean'" in refusal("explain", EXAMPLE, "Valjan", "Cosette")


@pytest.mark.filterwarnings("always::oodlink.OodlinkWarning")
def test_weak_rows_are_pointed_out_and_excluding_them_keeps_the_self_check(tmp_path):
    graph = clustered_graph(100)
    rows = [f"n{i},n{j},{0.9 if k % 5 else 0.1}" for k, (i, j) in enumerate(graph.edges)]
    for day, part in enumerate((rows[::2], rows[1::2])):
        (tmp_path / f"{day}.csv").write_text("\n".join(["source,target,weight", *part, ""]))
    (tmp_path / "weak.csv").write_text("source,target,weight\nnew,newer,0.1\n")
    files = tmp_path / "*.csv"
    flags = "--min-weight", 0.5, "--top", 20, "--model", "dice", "--out", "-"
    assert "give the same file to --exclude" in succeeds("predict", files, *flags).stderr

    result = succeeds("predict", files, *flags, "--exclude", files)
    listed = {frozenset(row.split(",")[:2]) for row in result.stdout.splitlines()}
    assert not listed & {frozenset(row.split(",")[:2]) for row in rows}
    assert "Self-check: with" in result.stderr
