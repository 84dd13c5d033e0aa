"""The `predict` flow without a cluster, against the command."""

import pytest

from flows.predict import predict
from oodlink import InputError
from oodlink.ops.settings import Predicting, Wanted
from tests.running import PROJECT, succeeds

pytestmark = pytest.mark.slow

GRAPH = str(PROJECT / "examples/les_miserables.tsv")


@pytest.mark.parametrize("model", ["lookalike", "dice"])
def test_the_flow_writes_the_rows_of_the_command(prefect, tmp_path, model):
    wanted = Wanted(out=tmp_path / "My links.csv", per_node=3, report=tmp_path / "links.html")
    predict(Predicting(graph=GRAPH, model=model, seed=4, predictions=wanted))
    flags = "--per-node", 3, "--model", model, "--seed", 4, "--out", tmp_path / "command.csv"
    succeeds("predict", GRAPH, *flags)
    assert wanted.out.read_bytes() == (tmp_path / "command.csv").read_bytes()
    assert "Self-check" in wanted.report.read_text()
    keys = {artifact.key for artifact in prefect.read_artifacts()}
    assert {"predicted-my-links-rows", "predicted-my-links-notes"} <= keys


def test_an_input_is_never_replaced(prefect, tmp_path):
    (edges := tmp_path / "edges.csv").write_text("a,b\nb,c\n")
    with pytest.raises(InputError, match="would replace an input"):
        predict(Predicting(graph=f"{tmp_path}/*.csv", predictions=Wanted(out=edges, top=1)))
