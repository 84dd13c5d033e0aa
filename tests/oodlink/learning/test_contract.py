import os
import subprocess
import sys

import pytest
import torch
from torch import nn

from oodlink import (
    LinkModel,
    NodeModel,
    OodlinkError,
    OodlinkWarning,
    PairLayer,
    PairwiseModel,
    Runtime,
    build_model,
    check_model,
)
from oodlink.learning.contract import CONTRACT_SBM
from oodlink.models.node.gmpnn import JointMLP
from oodlink.models.registry import MODELS
from tests.graphs import needs_dgl
from tests.running import PROJECT, refusal, succeeds

pytestmark = pytest.mark.filterwarnings("error::oodlink.OodlinkWarning")

VARIANTS = [
    ("node-gmpnn", {"message": "mlp", "signals": 2}),
    ("pairwise-fixed", {"layers": 3}),
    ("pairwise-learned", {"layers": 3, "message": "mlp"}),
]


@pytest.mark.parametrize(("name", "options"), [(name, {}) for name in MODELS] + VARIANTS)
def test_every_model_keeps_the_contract(name, options):
    options = {"graphon": CONTRACT_SBM} if name == "oracle" else options
    assert len(check_model(lambda: build_model(name, **options))) == 7


@pytest.mark.parametrize("name", ["graphsage", "gat"])
def test_the_contract_holds_on_the_torch_back_end(name):
    assert check_model(MODELS[name], Runtime.choose("cpu", "torch"))


@needs_dgl
def test_the_example_keeps_the_contract():
    result = succeeds("check-model", f"{PROJECT}/examples/tag_encoder.py:TagEncoder")
    assert result.stdout.count("ok  ") == 7


def test_an_unknown_model_is_bad_input():
    assert "Did you mean 'gcn'" in refusal("check-model", "gcnn")


@pytest.mark.parametrize(
    ("formula", "rule"),
    [
        (lambda degrees, rows: rows.sum(1).float(), "Relabelling"),
        (lambda degrees, rows: degrees[rows[:, 0]], r"score\(i, j\) differs"),
        (lambda degrees, rows: 1 / degrees[rows].sum(1), "Isolated"),
        (lambda degrees, rows: degrees[rows].sum(1) / len(rows), "batch size"),
        (lambda degrees, rows: torch.rand(len(rows)), "Two identical calls"),
        (lambda degrees, rows: degrees[rows].sum(1) / 0, "not finite"),
    ],
)
def test_a_broken_rule_is_named(formula, rule):
    class Broken(LinkModel):
        def forward(self, prepared, rows):
            return formula(torch.tensor(prepared.degrees).float(), rows)

    with pytest.raises(OodlinkError, match=rule):
        check_model(Broken)


def test_the_seed_reaches_modules_that_are_passed_in():
    assert check_model(lambda: PairwiseModel([PairLayer(JointMLP(2, 1), JointMLP(2, 3))], width=3))


class Encoder(NodeModel):
    def __init__(self):
        super().__init__(width=4)
        self.layer = nn.Linear(1, 4)

    def encode(self, graph, x):
        return self.layer(x)


class Dropout(Encoder):
    def encode(self, graph, x):
        return nn.functional.dropout(self.layer(x))


class PlainList(NodeModel):
    def __init__(self):
        super().__init__(width=4)
        self.layers = [nn.Linear(1, 4)]

    def encode(self, graph, x):
        return self.layers[0](x)


class OwnHead(Encoder):
    def __init__(self, inputs=4, outputs=4):
        super().__init__()
        self.head = nn.Linear(inputs, outputs)


class ForwardForEncode(NodeModel):
    def __init__(self):
        super().__init__(width=4)
        self.layer = nn.Linear(1, 4)

    def forward(self, graph, x):
        return self.layer(x)


class BareGraph(Encoder):
    def encode(self, graph, x):
        with graph.local_scope():
            return self.layer(x)


class TooFewRows(Encoder):
    def encode(self, graph, x):
        return self.layer(x[1:])


class NumpyRows(LinkModel):
    def describe(self, prepared, pairs):
        return prepared.degrees[pairs].sum(axis=1)


class Detached(Encoder):
    def encode(self, graph, x):
        return self.layer(x).detach()


class Probabilities(Encoder):
    def forward(self, prepared, rows):
        return super().forward(prepared, rows).sigmoid()


class FalseLimit(Encoder):
    has_limit = True

    def encode(self, graph, x):
        return self.layer(graph.neighbor_sum(x))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Dropout, r"contract:\n- Two identical calls.*dropout.*$"),
        (PlainList, "One seed gives two different results.*nn.ModuleList"),
        (OwnHead, "overwrites self.head"),
        (lambda: OwnHead(inputs=8), "overwrites self.head"),
        (ForwardForEncode, "defines forward, but a node encoder defines encode"),
        (BareGraph, r"take graph\.dgl.*test_contract\.py, line"),
        (TooFewRows, r"\[60, 4\] on this graph, but returned \[59, 4\]"),
        (NumpyRows, "describe must return a torch tensor"),
    ],
)
def test_the_cause_of_a_common_slip_is_named(model, cause):
    with pytest.raises(OodlinkError, match=cause):
        check_model(model)


def test_a_head_may_be_replaced_on_purpose():
    assert check_model(lambda: OwnHead(inputs=8, outputs=1))


@pytest.mark.parametrize(
    ("model", "doubt"),
    [
        (Detached, "no gradient, and never learn: layer.weight, layer.bias"),
        (Probabilities, "only scores from 0 to 1"),
        (FalseLimit, "sets has_limit"),
    ],
)
def test_a_doubt_is_a_warning(model, doubt):
    with pytest.warns(OodlinkWarning, match=doubt):
        assert len(check_model(model)) == 7


def test_an_experiment_warns_of_a_broken_rule_before_it_starts():
    model = f"{__file__}:PlainList"
    assert "nn.ModuleList" in succeeds("experiment", "sbm", "--models", model, "--dry-run").stderr


def test_a_models_base_class_prepares_for_dgl_without_importing_it(tmp_path):
    (info := tmp_path / "dgl-2.1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: dgl\nVersion: 2.1.0\n")
    code = "import sys; from oodlink import NodeModel; print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    modules = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert [name for name in modules.split() if name.startswith("dgl")] == ["dgl.graphbolt"]
