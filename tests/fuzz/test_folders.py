"""Stored folders that were changed and given new checksums, so that the deeper checks are met."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink import InputError, load_model, load_split
from oodlink.io.readers.known_names import node_names
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.models.registry import MODELS
from oodlink.ops.retraining.drift import Profile, drift_warnings
from oodlink.ops.retraining.lineage import Lineage
from tests.forging import STORED, forged, stored_manifest, unzipped, with_member, written
from tests.fuzz.damage import damaged, fuzzing, spoiled

ARRAYS = [
    *map(
        np.array, [-1, 0, 10**12, 2.5, np.nan, "a", [], [[0, 0]], [[0, 10**12]], [[1, 0], [0, 1]]]
    ),
    *(np.frombuffer(text, np.uint8) for text in (b"[1, 2, 3, 4]", b'"abcd"', b"[[], [], [], []]")),
    np.zeros((10**12, 0)),
]


def check_model(model):
    assert isinstance(model.threshold, float)
    assert sum(weight.numel() for weight in model.parameters()) < 10**6


def check_split(split):
    for task in (*split.train, split.validation, *split.tests.values()):
        assert task.graph.degrees.sum() == 2 * task.graph.num_edges


def check_graph(graph):
    assert len(node_names(graph)) == len(graph.degrees)


def check_lineage(lineage):
    assert len(drift_warnings(lineage.profile, Profile(4, 1.5, 0.25, 0))) <= 1
    assert np.isin(np.arange(3, dtype=np.uint64), lineage.seen).shape == (3,)


FOLDERS = {
    "model-1-gcn": (load_model, check_model),
    "model-1-lookalike": (load_model, check_model),
    "model-1-pairwise-learned": (load_model, check_model),
    "split-1": (load_split, check_split),
    "graph-1": (load_graph_folder, check_graph),
    "graph-4": (load_graph_folder, check_graph),
    "lineage-1": (Lineage.load, check_lineage),
}


@st.composite
def changed_files(draw, name):
    file = draw(st.sampled_from(sorted(stored_manifest(name)["files"])))
    data = (STORED / name / file).read_bytes()
    if file.endswith(".safetensors") or draw(st.booleans()):
        return {file: draw(damaged(data))}
    array = written(np.save, draw(st.sampled_from(ARRAYS)))
    if file.endswith(".npy"):
        return {file: array}
    return {file: with_member(data, draw(st.sampled_from(sorted(unzipped(data)))), array)}


@pytest.mark.parametrize("name", FOLDERS)
@fuzzing(10)
@given(data=st.data())
def test_a_changed_folder_is_refused_or_usable(tmp_path, name, data):
    def spoil(manifest):
        return data.draw(spoiled(manifest, [None, *MODELS]))

    if data.draw(st.booleans()):
        folder = forged(name, tmp_path / "folder", change=spoil)
    else:
        folder = forged(name, tmp_path / "folder", data.draw(changed_files(name)))
    load, check = FOLDERS[name]
    with suppress(InputError):
        check(load(folder))
