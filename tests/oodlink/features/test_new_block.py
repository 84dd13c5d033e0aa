"""A new block reaches everything. `tests/flows/test_retrain.py` takes it through the gate."""

import json
from dataclasses import replace

import numpy as np
import pytest

from oodlink import InputError, LinkPredictor, load_model
from oodlink.features.registry import BLOCKS, blocks_for
from tests.documented_block import recency_block  # noqa: F401
from tests.graphs import clustered_graph

pytestmark = pytest.mark.usefixtures("recency_block")
PLAIN = clustered_graph(100)
TIMED = replace(PLAIN, times=np.random.default_rng(0).random(PLAIN.num_edges))


def test_a_graph_gets_the_blocks_that_it_has_the_data_for():
    assert blocks_for(PLAIN) == blocks_for(TIMED, PLAIN) == ["structure/1"]
    assert blocks_for(TIMED) == ["structure/1", "recency/1"]


def test_it_reaches_fit_predict_reasons_and_saved_models(tmp_path, monkeypatch):
    predictor, pairs = LinkPredictor().fit(TIMED), [(0, 99), (5, 60)]
    scores = predictor.decision_function(pairs)
    assert predictor.decision_function([(99, 0), (60, 5)]) == pytest.approx(scores, abs=1e-5)
    backwards = replace(TIMED, times=-TIMED.times)
    assert not np.allclose(predictor.decision_function(pairs, backwards), scores)
    links = predictor.predict_links(top=50, self_check=False).links
    assert links["reason"].str.contains("; both gained a link recently").any()

    predictor.save(folder := tmp_path / "model")
    assert json.loads((folder / "model.json").read_text())["blocks"] == blocks_for(TIMED)
    loaded = LinkPredictor.load(folder)
    assert loaded.predict_links(TIMED, top=50, self_check=False).links.equals(links)
    with pytest.raises(InputError, match="recency/1, which need a graph with times"):
        loaded.decision_function(pairs, PLAIN)
    monkeypatch.delitem(BLOCKS, "recency/1")
    with pytest.raises(InputError, match=r"'recency/1'.*Upgrade oodlink"):
        load_model(folder)
