"""Loading a graph, a model or a split never runs code from it, though its checksums are right."""

import gzip
import io
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch

from oodlink import InputError, load_model, load_split, read_graph
from oodlink.experiments.saved_splits import SavedSplits
from oodlink.io.readers.ogb_sets import read_split
from oodlink.io.storage.graph_folders import load_graph_folder
from oodlink.ops.retraining.lineage import Lineage
from tests.forging import STORED, forged, stored_manifest, with_member, written
from tests.running import PROJECT, refusal, succeeds

GRAPH = PROJECT / "examples" / "les_miserables.tsv"
MARKER = Path("code-was-run")
PROGRAM = f"open({str(MARKER)!r}, 'w').close()\n"


class Payload:
    """Unpickling it makes the marker file in the working folder."""

    def __reduce__(self):
        return exec, (PROGRAM,)


OBJECTS = np.array([Payload()])
PICKLED_ARRAY = written(np.save, OBJECTS)


@pytest.fixture(autouse=True)
def no_marker_appears(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not MARKER.exists()


def test_the_payload_works_where_pickles_are_trusted():
    np.load(io.BytesIO(PICKLED_ARRAY), allow_pickle=True)
    assert MARKER.exists()
    MARKER.unlink()


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(pickle.dumps(Payload()), id="pickle"),
        pytest.param(gzip.compress(pickle.dumps(Payload()), mtime=0), id="packed pickle"),
        pytest.param(written(lambda file: torch.save(Payload(), file)), id="torch"),
        pytest.param(PICKLED_ARRAY, id="npy"),
        pytest.param(written(np.savez, edges=OBJECTS), id="npz"),
        pytest.param(written(np.savez, format="coo", shape=[2, 2], data=OBJECTS), id="sparse"),
    ],
)
def test_a_pickle_is_no_graph(content):
    Path("graph").write_bytes(content)
    assert "a pickle, which can run code" in refusal("inspect", "graph")
    with pytest.raises(InputError):
        read_graph("graph", format="npz")


def test_a_parser_s_process_takes_neither_the_file_nor_its_neighbours_for_code():
    for module in ("scipy", "pickle", "oodlink"):
        Path(f"{module}.py").write_text(PROGRAM)
    Path("graph.mat").write_bytes(pickle.dumps(Payload()))
    assert "damaged" in refusal("inspect", "graph.mat")


@pytest.mark.parametrize("as_zip", [True, False])
def test_ogb_s_split_files_may_hold_only_arrays(as_zip):
    torch.save({"edge": Payload()}, "train.pt", _use_new_zipfile_serialization=as_zip)
    with pytest.raises(InputError, match="not OGB's file"):
        read_split(Path("train.pt"), "edge")


def test_torch_never_sees_the_format_that_its_old_releases_unpickle_in_full(monkeypatch):
    monkeypatch.setattr(torch, "load", lambda *_, **__: MARKER.touch())
    Path("storages").write_bytes(pickle.dumps(Payload()))
    with tarfile.open("train.pt", "w") as archive:
        archive.add("storages")
    with pytest.raises(InputError, match="not OGB's file"):
        read_split(Path("train.pt"), "edge")


@pytest.mark.parametrize("name", ["sent/mine.py:Mine", "mine.py:Mine", "mine:Mine", "mine"])
def test_a_model_s_name_is_never_imported(name, monkeypatch):
    folder = forged("model-1-gcn", Path("sent"), {"mine.py": PROGRAM.encode()}, model=name)
    Path("mine.py").write_text(PROGRAM)
    monkeypatch.syspath_prepend(folder.absolute())
    assert "cannot build" in refusal("score", GRAPH, GRAPH, "--model", folder, "--out", "-")


def test_code_beside_a_model_s_weights_is_left_alone():
    files = {name: PROGRAM.encode() for name in ("__init__.py", "model.py", "loader.py")}
    folder = forged("model-1-lookalike", Path("sent"), files)
    succeeds("score", GRAPH, GRAPH, "--model", folder, "--out", "-")


def test_a_graphon_s_function_is_never_imported():
    Path("mine.py").write_text(PROGRAM)
    graphon = {"graphon": {"function": "mine.py:w"}}
    with pytest.raises(InputError, match="cannot be used"):
        load_model(forged("model-1-gcn", Path("sent"), model="oracle", options=graphon))
    forged("split-1", Path("splits/run-0"), source=graphon)
    assert SavedSplits(folder=Path("splits")).known_graphon() is None


@pytest.mark.parametrize(
    ("load", "name", "file", "member"),
    [
        (load_model, "model-1-gcn", "weights.safetensors", None),
        (load_split, "split-1", "pairs.npz", None),
        (load_split, "split-1", "pairs.npz", "validation.positives.npy"),
        (load_split, "split-1", "graph-0.npz", "num_nodes.npy"),
        (load_graph_folder, "graph-1", "graph.npz", "names_json.npy"),
        (load_graph_folder, "graph-4", "names_json.npy", None),
        (Lineage.load, "lineage-1", "pair_hashes.npy", None),
    ],
)
def test_a_pickle_in_a_stored_folder_is_refused(load, name, file, member):
    contents = [pickle.dumps(Payload()), PICKLED_ARRAY]
    if member:
        contents = [with_member((STORED / name / file).read_bytes(), member, c) for c in contents]
    for content in contents:
        with pytest.raises(InputError, match="cannot be used"):
            load(forged(name, Path("sent"), {file: content}))


@pytest.mark.parametrize("name", ["../other/graph-0.npz", str(STORED / "split-1/graph-0.npz")])
def test_a_manifest_cannot_name_a_file_outside_its_folder(name):
    forged("split-1", Path("other"))
    files = stored_manifest("split-1")["files"]
    outside = files | {name: files["graph-0.npz"]}
    folder = forged("split-1", Path("sent"), change=lambda manifest: manifest | {"files": outside})
    with pytest.raises(InputError, match="is missing"):
        load_split(folder)
