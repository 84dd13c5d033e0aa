import numpy as np
import pytest
import torch

from oodlink import LinkPredictor, build_model, evaluate, load_model, save_model
from oodlink.data.synthetic.cliques import clique_union
from oodlink.experiments.pretraining import Pretraining, generated_rows, pooled, pretrain
from oodlink.models.lookalike import pretrained
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import generator
from tests.running import refusal

PAIRS = np.argwhere(np.tri(30, k=-1))


@pytest.fixture(scope="module")
def graph():
    return clique_union(200, generator(0), size=4, newcomers=0.4, loyalty=0.8)


def test_the_shipped_weights_are_a_small_saved_model(graph):
    folder = pretrained.SHIPPED_MODEL
    assert sum(file.stat().st_size for file in folder.iterdir()) < 1_000_000
    expected = load_model(folder).score(graph, PAIRS)
    assert np.array_equal(build_model("pretrained").score(graph, PAIRS), expected)


def test_it_finds_links_without_training(graph):
    found = evaluate(graph, ["pretrained"], sample=1, runs=1, metrics=["auc"]).results
    assert found[found["metric"] == "auc"]["value"].min() > 0.9


def test_neither_fitting_nor_training_mode_changes_it(graph, tmp_path):
    LinkPredictor("pretrained", device="cpu").fit(graph).save(tmp_path)
    model = load_model(tmp_path).train()
    model(None, model.describe(model.prepare(graph), PAIRS))
    assert not model.is_trainable
    assert np.array_equal(model.score(graph, PAIRS), build_model("pretrained").score(graph, PAIRS))


def test_a_saved_copy_outlives_the_weights_that_were_shipped(graph, tmp_path, monkeypatch):
    save_model(original := build_model("pretrained"), tmp_path / "copy")
    save_model(Lookalike(width=8, members=2), tmp_path / "later")
    monkeypatch.setattr(pretrained, "SHIPPED_MODEL", tmp_path / "later")
    loaded = load_model(tmp_path / "copy")
    assert not loaded.is_trainable
    assert np.array_equal(loaded.score(graph, PAIRS), original.score(graph, PAIRS))


def test_shards_cover_each_graph_once():
    shards = Pretraining(graphs=250).shards()
    assert [number for shard in shards["training"] for number in shard] == list(range(250))
    assert shards["validation"] == [range(12)]


def test_one_seed_gives_one_model_however_the_graphs_are_shared_out():
    whole = generated_rows(0, "training", range(6))
    pieces = pooled([generated_rows(0, "training", part) for part in (range(2), range(2, 6))])
    validation = generated_rows(0, "validation", range(2))
    (first, history), (second, _) = (
        pretrain(Pretraining(graphs=3), examples, validation) for examples in (whole, pieces)
    )
    assert history.curve[-1].validation_loss < history.curve[0].validation_loss
    assert all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--graphs", 0), "graphs must be at least 1"),
        (("--graphs", 10**12), "fewer --graphs"),
        (("--workers", 0), "workers must be at least 1"),
        (("--seed", -1), "seed must be at least 0"),
    ],
)
def test_bad_requests_are_refused_before_any_work(flags, cause, tmp_path):
    assert cause in refusal("pretrain", "--out", tmp_path, *flags)


def test_a_folder_with_other_files_is_refused_before_any_work(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "not part of a saved model" in refusal("pretrain", "--out", tmp_path)
