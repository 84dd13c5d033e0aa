"""Each key rule is broken on purpose, in a copy of the project, and a quick test must notice."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest

from tests.running import PROJECT


class Mutation(NamedTuple):
    file: str
    right: str
    wrong: str
    noticed_by: str


MUTATIONS = {
    "a hidden edge stays in the graph": Mutation(
        "oodlink/data/splits.py",
        "keep[rows] = False",
        "keep[rows[1:]] = False",
        "tests/oodlink/data/test_splits.py",
    ),
    "a task takes an observed edge": Mutation(
        "oodlink/data/splits.py",
        "(is_leak, ",
        "(np.zeros(len(pairs), bool), ",
        "tests/oodlink/data/test_splits.py",
    ),
    "a cut sees the events of its window": Mutation(
        "oodlink/graph/events.py",
        "self.times <= window.start",
        "self.times <= window.start + window.length",
        "tests/oodlink/data/test_windows.py",
    ),
    "the self-check learns from the edges that it hid": Mutation(
        "oodlink/prediction/self_check.py",
        "fitted.refitted(scope.graph,",
        "fitted.refitted(asked.graph,",
        "tests/oodlink/prediction/test_probabilities.py -k self_check",
    ),
    "a tie counts as a hit": Mutation(
        "oodlink/learning/metrics.py",
        "(above + tied)[is_defined] < k",
        "above[is_defined] < k",
        "tests/oodlink/learning/test_metrics.py",
    ),
    "Def. 10 loses its half on the general path": Mutation(
        "oodlink/models/pairwise/general.py",
        "sums / (2 * common)",
        "sums / common",
        "tests/oodlink/models/test_pairwise.py -k definition",
    ),
    "Def. 10 loses its half on the two-layer path": Mutation(
        "oodlink/models/pairwise/two_layer.py",
        "twice_common = 2 * np.maximum",
        "twice_common = np.maximum",
        "tests/oodlink/models/test_pairwise.py -k definition",
    ),
    "retrain skips the gate": Mutation(
        "tasks/retraining.py",
        "if decision.promoted:\n        registry.promote",
        "if True:\n        registry.promote",
        "tests/flows/test_retrain.py -k only_a_better_model",
    ),
    "promote skips the gate": Mutation(
        "oodlink/ops/registry/by_hand.py",
        "if decision is None or decision.promoted:",
        "if True:",
        "tests/flows/test_retrain.py -k only_a_better_model",
    ),
    "the gate takes any lead for a gain": Mutation(
        "oodlink/ops/retraining/gate.py",
        "low > rules.min_gain",
        "ours > values[CHAMPION]",
        "tests/oodlink/ops/retraining/test_gate.py",
    ),
    "the gate tests on unlinked pairs that a model was fine-tuned on": Mutation(
        "oodlink/ops/retraining/unseen_pairs.py",
        "may_be_tuned = graph.num_edges >= LEAST_TO_TUNE",
        "may_be_tuned = False",
        "tests/oodlink/ops/retraining/test_gate.py",
    ),
    "the gate tests on pairs that a model trained on": Mutation(
        "oodlink/ops/retraining/unseen_pairs.py",
        "return pairs[~np.isin(pair_hashes(graph, pairs), known)]",
        "return pairs",
        "tests/oodlink/ops/retraining/test_gate.py",
    ),
}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """One for all mutations, so that the kernels are compiled once."""
    folder = tmp_path_factory.mktemp("mutant")
    for name in ("oodlink", "tasks", "flows", "tests", "examples"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROJECT / "pyproject.toml", folder)
    return folder


@pytest.mark.parametrize("mutation", MUTATIONS.values(), ids=MUTATIONS)
def test_the_rule_is_still_where_the_mutation_looks(mutation):
    assert (PROJECT / mutation.file).read_text().count(mutation.right) == 1


def run_tests(selection, folder):
    command = [sys.executable, "-m", "pytest", "-xq", "-m", "not slow", *selection.split()]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("selection", dict.fromkeys(m.noticed_by for m in MUTATIONS.values()))
def test_the_copy_passes_as_it_is(selection, copy):
    result = run_tests(selection, copy)
    assert result.returncode == pytest.ExitCode.OK, result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("mutation", MUTATIONS.values(), ids=MUTATIONS)
def test_a_test_notices(mutation, copy):
    source = (copy / mutation.file).read_text()
    (copy / mutation.file).write_text(source.replace(mutation.right, mutation.wrong))
    try:
        result = run_tests(mutation.noticed_by, copy)
    finally:
        (copy / mutation.file).write_text(source)
    print(result.stdout)
    assert result.returncode == pytest.ExitCode.TESTS_FAILED
