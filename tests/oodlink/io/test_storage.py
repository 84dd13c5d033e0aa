import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from oodlink import InputError, build_model, load_model, load_split, save_model, save_split
from oodlink.data.protocols.graphon import split_sampled_graphs
from oodlink.graph.hashes import pair_hashes
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.io.storage.graphs import load_graph, save_graph
from oodlink.ops.cache import cached
from oodlink.ops.retraining.lineage import Lineage
from oodlink.ops.retraining.workspace import Workspace
from oodlink.serving import PairScorer
from oodlink.utils.files import replacing
from tests.graphs import EXACT_SBM, all_pairs, graphs
from tests.running import PROJECT


@given(graph=graphs(max_nodes=40))
def test_a_graph_comes_back_from_either_encoding(tmp_path, graph):
    save_graph(graph, tmp_path / "graph.npz")
    read = load_graph(tmp_path / "graph.npz")
    assert (read.num_nodes, read.edges.tolist()) == (graph.num_nodes, graph.edges.tolist())


def test_a_split_comes_back_whole(tmp_path):
    split = split_sampled_graphs(EXACT_SBM.sample(60, 0), {"ood": EXACT_SBM.sample(90, 1)}, 0.1, 0)
    save_split(split, tmp_path / "split")
    read = load_split(tmp_path / "split")
    assert read.tests["transductive"].graph is read.validation.graph
    for before, after in zip(
        *([*s.train, s.validation, *s.tests.values()] for s in (split, read)), strict=True
    ):
        assert np.array_equal(before.pairs, after.pairs)
        assert np.array_equal(before.graph.edges, after.graph.edges)
        assert np.array_equal(before.graph.positions, after.graph.positions)


@pytest.fixture
def saved(tmp_path):
    save_model(build_model("gcn", width=4), tmp_path / "model")
    return tmp_path / "model"


def test_a_model_is_rebuilt_from_its_folder_alone(tmp_path):
    model, graph = build_model("pairwise-learned", width=3), EXACT_SBM.sample(30, 0)
    save_model(model, tmp_path / "model")
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        "model.json",
        "weights.safetensors",
    }
    loaded = load_model(tmp_path / "model")
    assert np.array_equal(loaded.score(graph, all_pairs(30)), model.score(graph, all_pairs(30)))


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("weights.safetensors", lambda data: data[:-8], "truncated or changed"),
        ("model.json", lambda data: data[:40], "truncated"),
        ("model.json", lambda data: data.replace(b'"width": 4', b'"width": 5'), "was edited"),
        (
            "model.json",
            lambda data: json.dumps(json.loads(data) | {"version": 99}).encode(),
            "Upgrade",
        ),
    ],
)
def test_a_damaged_or_newer_model_is_refused(saved, name, damage, cause):
    (saved / name).write_bytes(damage((saved / name).read_bytes()))
    with pytest.raises(InputError, match=cause):
        load_model(saved)


def test_saving_replaces_a_model_but_never_other_files(saved):
    save_model(build_model("dice"), saved)
    assert type(load_model(saved)).__name__ == "Dice"
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="new or empty folder"):
        save_model(build_model("gcn"), saved)
    assert (saved / "notes.txt").read_text() == "mine"


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "out.csv") as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_the_cache_keeps_only_finished_work_and_tells_inputs_apart():
    with pytest.raises(ZeroDivisionError):
        cached("test", ["a"], lambda folder: {"value": 1 / 0})
    entries = [
        cached("test", [key], lambda folder, n=n: {"value": n}) for n, key in enumerate("aab")
    ]
    assert [(entry.reused, entry.read("value")) for entry in entries] == [
        (False, 0),
        (True, 0),
        (False, 2),
    ]


def test_other_code_finds_no_cache_entry(monkeypatch):
    cached("test", ["code"], lambda folder: None)
    monkeypatch.setattr("oodlink.ops.cache.package_hash", lambda: "edited")
    assert not cached("test", ["code"], lambda folder: None).reused


@pytest.mark.parametrize("name", ["lookalike", "pairwise-learned", "gcn"])
def test_what_was_stored_in_format_1_still_gives_its_scores(name):
    """Never regenerate these folders: they stand for what users have on their disks."""
    stored = PROJECT / "tests" / "stored"
    test = load_split(stored / "split-1").tests["whole"]
    scores = load_model(stored / f"model-1-{name}").score(test.graph, test.pairs)
    assert scores == pytest.approx(json.loads((stored / "scores.json").read_text())[name], abs=1e-4)


def test_predictions_that_were_kept_in_format_1_are_still_found(tmp_path):
    shutil.copytree(PROJECT / "tests" / "stored" / "predictions-1", tmp_path / "version-3")
    workspace = Workspace(tmp_path)
    assert workspace.has_predictions("3", "input-key")
    assert workspace._places("3") == {tmp_path / "version-3/out.csv": Path("/srv/links.csv")}


def test_what_a_registry_holds_in_format_1_still_opens():
    """Never regenerate these either."""
    stored = PROJECT / "tests" / "stored"
    graph, lineage = load_graph_folder(stored / "graph-1"), Lineage.load(stored / "lineage-1")
    assert graph.names[graph.edges].tolist() == [["a", "x"], ["a", "007"], ["ü", "x"]]
    assert (graph.times.tolist(), graph.sides.tolist()) == ([3, 1, 2], [False, False, True, True])
    assert np.array_equal(lineage.seen, pair_hashes(graph, graph.edges))
    assert lineage.profile == (4, 1.5, 0.25, 0)

    # The loader in every registered model makes these two calls.
    served = PairScorer.load(stored / "model-1-lookalike", stored / "graph-1")
    answer = served.score(pd.DataFrame({"source": ["ü"], "target": ["007"]}))
    assert answer["score"][0] == load_model(stored / "model-1-lookalike").score(graph, [(1, 3)])
