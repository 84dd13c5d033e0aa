import functools
import gzip
import http.server
import shutil
import threading

import numpy as np
import pytest
import torch

from oodlink import InputError, build_model, hide_edges, measure, sample_non_edges
from oodlink.data.protocols.subgraphs import split_by_nodes
from oodlink.io.readers import ogb_ddi, ogb_downloads
from tests.graphs import as_set, random_graph


@pytest.fixture(scope="module")
def official(public_data):
    return ogb_ddi.read_official_split(public_data("ogbl_ddi"))


@pytest.mark.parametrize(("name", "hits"), [("common-neighbors", 0.1773), ("adamic-adar", 0.1861)])
def test_heuristics_match_the_ogb_leaderboard(official, name, hits):
    assert round(measure(build_model(name), official.test, ["hits_at_20"])["hits_at_20"], 4) == hits


def test_the_papers_subgraphs(official):
    tests = split_by_nodes(official, 0.1, False, folds=2, seed=0).tests
    assert [task.graph.num_nodes for task in tests.values()] == [427, 427, 3840, 4267]
    assert (len(tests["ood"].positives), len(tests["ood"].negatives)) == (5544, 2078)


def write_miniature(folder):
    """A data set in OGB's layout, without train.pt."""
    whole, rng = random_graph(60, 0.4), np.random.default_rng(0)
    graph, hidden = hide_edges(whole, 0.4, rng)
    negatives = sample_non_edges(whole, len(hidden), rng)
    for part in ("raw", "split/target"):
        (folder / part).mkdir(parents=True)
    np.savetxt(folder / "raw/edge.csv.gz", graph.edges, "%d", ",")
    (folder / "raw/num-node-list.csv.gz").write_bytes(gzip.compress(b"60\n"))
    for start, name in enumerate(["valid", "test"]):
        arrays = {
            "edge": hidden[start::2].astype(np.int64),
            "edge_neg": negatives[start::2].astype(np.int64),
        }
        torch.save(arrays, folder / f"split/target/{name}.pt")


def test_random_subgraphs_train_on_every_observed_edge_once(tmp_path):
    write_miniature(tmp_path)
    split = split_by_nodes(ogb_ddi.read_official_split(tmp_path), 0.3, True, folds=4, seed=0)
    positives = np.concatenate([fold.positives for fold in split.train])
    assert len(positives) == split.validation.graph.num_edges
    assert as_set(positives) == as_set(split.validation.graph.edges)


def test_a_damaged_or_partial_copy_is_named(tmp_path, monkeypatch):
    write_miniature(tmp_path / "ogbl_ddi")
    monkeypatch.setenv("OODLINK_DATA", str(tmp_path))
    (tmp_path / "ogbl_ddi/split/target/test.pt").write_bytes(b"half")
    with pytest.raises(InputError, match=r"test\.pt is damaged"):
        ogb_ddi.read_official_split(ogb_ddi.find_ddi())
    (tmp_path / "ogbl_ddi/split/target/test.pt").unlink()
    with pytest.raises(InputError, match=r"lacks split/target/test\.pt"):
        ogb_ddi.find_ddi()


def test_a_missing_copy_is_downloaded_or_explained(tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    _, inner_folder = ogb_downloads.archive_source("ogbl-ddi")
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("OODLINK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/ddi.zip"
        monkeypatch.setattr(ogb_downloads, "archive_source", lambda name: (address, inner_folder))
        with pytest.raises(InputError, match=r"downloading it failed.*OODLINK_DATA"):
            ogb_ddi.find_ddi()
        assert list((tmp_path / "data").iterdir()) == []

        write_miniature(tmp_path / inner_folder)
        shutil.make_archive(tmp_path / "ddi", "zip", tmp_path, inner_folder)
        assert ogb_ddi.read_official_split(ogb_ddi.find_ddi()).test.graph.num_nodes == 60
        server.shutdown()
