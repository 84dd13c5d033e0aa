"""The shortest real run on a Dask cluster."""

import os
from unittest import mock

import pytest

from tests.dask_cluster import DaskCluster
from tests.graphs import clustered_graph
from tests.running import succeeds


@pytest.mark.slow
@pytest.mark.smoke
def test_a_dask_worker_gives_the_bytes_of_a_local_run(tmp_path_factory, tmp_path):
    graph, here, there = (tmp_path / f"{name}.csv" for name in ("graph", "here", "there"))
    graph.write_text("".join(f"n{i},n{j}\n" for i, j in clustered_graph(200).edges))
    command = "predict", graph, "--top", 50, "--model", "pretrained"
    with mock.patch.dict(os.environ, OODLINK_HOME=str(tmp_path / "local-home")):
        said_here = succeeds(*command, "--out", here).stdout
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        worker = cluster.add_worker()
        with mock.patch.dict(os.environ, OODLINK_HOME=str(tmp_path / "home")):
            said_there = succeeds(*command, "--out", there, *cluster.flags).stdout
    assert here.read_bytes() == there.read_bytes()
    assert "Self-check" in said_here
    assert said_here == said_there
    assert any(worker.home.glob("cache/shards/*/links.npz"))
    assert any(worker.home.glob("cache/checks/*/rows.npz"))
