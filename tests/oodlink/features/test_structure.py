import json

import numpy as np
import pytest

from oodlink import Graph, build_model
from tests.running import PROJECT


def test_the_43_columns_never_change():
    """Saved weights belong to these columns. Never regenerate the file."""
    pinned = json.loads((PROJECT / "tests/stored/structure-1.json").read_text())
    model, graph = build_model("lookalike"), Graph.from_edges(pinned["edges"], pinned["nodes"])
    rows = model.describe(model.prepare(graph), np.array(pinned["pairs"])).numpy()
    assert rows.shape[1] == 43
    assert np.ptp(rows, axis=0).all(), "A column that is constant here would not be pinned."
    assert rows == pytest.approx(np.array(pinned["rows"]), abs=1e-5)
