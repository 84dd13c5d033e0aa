"""The self-check as a task, which sees only what was stored, against the one in this process."""

import numpy as np
import pandas as pd
import pytest

from oodlink import LinkPredictor, read_graph
from oodlink.models.base import as_seen_by
from oodlink.ops.runners.check_entries import check_in
from oodlink.ops.runners.search_inputs import store_model, store_scope
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.self_check import self_check
from oodlink.utils.progress import quietly
from tasks.prediction import check_prediction
from tests.graphs import brief_training, campus, clustered_graph, drug_triples  # noqa: F401

pytestmark = pytest.mark.usefixtures("brief_training")


def both_checks(graph, model):
    fitted = LinkPredictor(model).fit(graph)._fitted.calibrated_on(graph)
    scope = scope_for(as_seen_by(fitted.model, graph), 3, True).parts()[0]
    stored = store_model(fitted.model), fitted.fitting, fitted.learnt_from, store_scope(scope)
    return self_check(fitted, scope, quietly), check_in(check_prediction.fn(*stored))


def with_new_nodes():
    edges, table = campus(120)
    return read_graph(edges[~edges.isin(["s0", "s7"]).any(axis=1)], attributes=table)


def typed():
    triples = pd.DataFrame(drug_triples(40), columns=["source", "relation", "target"])
    return read_graph(triples, columns=("source", "target"), relation_column="relation")


@pytest.mark.parametrize(("make", "model"), [(with_new_nodes, "lookalike"), (typed, "pretrained")])
def test_a_worker_finds_what_this_process_finds(make, model):
    here, there = both_checks(make(), model)
    assert here.rows > 0
    np.testing.assert_equal(vars(there), vars(here))


def test_a_graph_that_is_too_small_has_no_check():
    assert both_checks(clustered_graph(7), "dice") == (None, None)
