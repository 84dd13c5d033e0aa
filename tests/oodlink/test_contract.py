import pytest
import torch

from oodlink import (
    LinkModel,
    OodlinkError,
    PairLayer,
    PairwiseModel,
    Runtime,
    build_model,
    check_model,
)
from oodlink.contract import CONTRACT_SBM
from oodlink.models.node.gmpnn import JointMLP
from oodlink.models.registry import MODELS
from tests.graphs import needs_dgl
from tests.running import PROJECT, refusal, succeeds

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
        (lambda degrees, rows: rows.sum(1).float(), "relabelling"),
        (lambda degrees, rows: degrees[rows[:, 0]], r"score\(i, j\)"),
        (lambda degrees, rows: 1 / degrees[rows].sum(1), "isolated"),
        (lambda degrees, rows: degrees[rows].sum(1) / len(rows), "batch size"),
        (lambda degrees, rows: torch.rand(len(rows)), "one seed"),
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
