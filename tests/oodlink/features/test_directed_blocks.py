"""Saved weights belong to the columns of their blocks, and a stored typed graph stays readable."""

import json
from dataclasses import replace

import numpy as np
import pytest

from oodlink import LinkPredictor
from oodlink.data.holdouts.windows import Windows
from oodlink.features.registry import BLOCKS
from oodlink.graph.directed import with_arcs
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.prediction import fitted
from tests.running import PROJECT

STORED = PROJECT / "tests" / "stored"
ANSWERS = STORED / "typed-answers.json"


def columns_of(name, graph, links):
    if name == "replies/1":
        arcs, graph = graph.arcs, replace(graph, weights=None)
        directed = with_arcs(
            graph, arcs.rows * np.int32([1, 1, 0]), None, np.zeros(1, bool), times=arcs.times
        )
        graph, links = (
            Windows.of(directed, 5).with_all_nodes(),
            links + np.int32([0, graph.num_nodes, 0]),
        )
    return BLOCKS[name](graph).describe(
        links if BLOCKS[name].reads_relations else links[:, :2].copy()
    )


@pytest.mark.parametrize("name", ["relations/1", "direction/1", "weights/1", "replies/1"])
def test_the_columns_are_those_on_record(name):
    stored, graph = json.loads(ANSWERS.read_text()), load_graph_folder(STORED / "graph-2-typed")
    found = columns_of(name, graph, np.array(stored["links"], np.int32))
    assert found == pytest.approx(np.array(stored[name]), abs=1e-4)


def test_a_stored_model_gives_its_probabilities_without_calibrating_again(monkeypatch):
    monkeypatch.delattr(fitted, "calibrate")
    stored, graph = json.loads(ANSWERS.read_text()), load_graph_folder(STORED / "graph-2-typed")
    rows = [
        (graph.names[i], graph.arcs.relations[k], graph.names[j]) for i, j, k in stored["links"]
    ]
    stated = LinkPredictor.load(STORED / "model-2-typed").predict_proba(rows, graph)
    assert stated == pytest.approx(stored["probabilities"], rel=1e-3)
