"""What every link predictor must satisfy, as checks that can be run on any model."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from oodlink.arguments import refusal
from oodlink.datasets.graphon_protocol import split_sampled_graphs
from oodlink.errors import OodlinkError
from oodlink.graph import Graph
from oodlink.graphons.sbm import SBM
from oodlink.models.base import LinkModel, require_runtime
from oodlink.models.oracle import Oracle
from oodlink.plugins import describe_failure
from oodlink.runtime import Runtime
from oodlink.storage.models import load_model, save_model
from oodlink.training import TrainingSettings, train

CONTRACT_SBM = SBM([0.6, 0.4], [[0.5, 0.1], [0.1, 0.6]])
_BRIEF_TRAINING = TrainingSettings(max_steps=10, validate_every=5, restarts=0, batch_size=64)


def check_model(build: Callable[[], LinkModel], runtime: Runtime | None = None) -> list[str]:
    """Train a model briefly, and check it against the contract that every built-in one keeps.

    Scores must not depend on node ids, on a pair's order, on the batch size or on a graph's latent
    positions. They must be finite for isolated nodes, repeat for one seed, and survive saving.

    Args:
        build: The model's class, or any function that gives a new one.
        runtime: Where to run it. By default, on the CPU.

    Returns:
        The rules that were checked.

    Raises:
        OodlinkError: Names every rule that the model breaks.
    """
    if isinstance(build, LinkModel) or not callable(build):
        raise refusal("build", "a model's class, or a function that gives a new model", build)
    runtime = runtime or Runtime.choose("cpu")
    require_runtime(runtime)
    try:
        subject = _Subject(build, runtime)
    except Exception as error:
        raise OodlinkError(f"The model cannot be trained. {describe_failure(error)}") from error
    broken = []
    for rule, holds in _RULES.items():
        try:
            if not holds(subject):
                broken.append(rule)
        except Exception as error:
            broken.append(f"{rule} ({describe_failure(error)})")
    if broken:
        listed = "".join(f"\n- {rule}" for rule in broken)
        raise OodlinkError(f"{type(subject.model).__name__} breaks the model contract:{listed}")
    return list(_RULES)


class _Subject:
    """A trained model, with its scores on every pair of a graph that it has not seen."""

    def __init__(self, build: Callable[[], LinkModel], runtime: Runtime) -> None:
        self.build, self.runtime = build, runtime
        self.model = self.trained()
        self.graph = self.sample(20, seed=1)
        self.pairs = np.argwhere(np.tri(self.graph.num_nodes, k=-1))
        self.scores = self.model.score(self.graph, self.pairs)

    def sample(self, nodes: int, seed: int) -> Graph:
        width = getattr(self.build(), "signals", 0)
        signals = np.random.default_rng(seed).random((nodes, width)) if width else None
        return replace(CONTRACT_SBM.sample(nodes, seed), signals=signals)

    def trained(self) -> LinkModel:
        split = split_sampled_graphs(self.sample(60, seed=0), {}, hidden_share=0.2, seed=0)
        model = self.build().use(self.runtime)
        train(model, split.train, split.validation, _BRIEF_TRAINING, seed=0)
        return model

    def agrees_with(self, scores: np.ndarray) -> bool:
        """Up to float32 rounding, which depends on the order of sums."""
        slack = 1e-5 * np.abs(self.scores).max() + 1e-4 * np.ptp(self.scores)
        return bool(np.all(np.abs(scores - self.scores) <= slack))


def _ignores_labels(subject: _Subject) -> bool:
    order = np.random.default_rng(0).permutation(subject.graph.num_nodes)
    pairs = subject.graph.pairs_within(order, subject.pairs)
    return subject.agrees_with(subject.model.score(subject.graph.subgraph(order), pairs))


def _is_symmetric(subject: _Subject) -> bool:
    return subject.agrees_with(subject.model.score(subject.graph, subject.pairs[:, ::-1]))


def _is_finite(subject: _Subject) -> bool:
    shapes = [[], [(0, 1), (2, 3)], [(0, 1), (0, 2), (0, 3), (4, 5), (5, 6), (4, 6)]]
    graphs = (replace(subject.graph, edges=np.array(sorted(edges), int)) for edges in shapes)
    return all(np.isfinite(subject.model.score(graph, subject.pairs)).all() for graph in graphs)


def _ignores_batches(subject: _Subject) -> bool:
    # 190 pairs in batches of 27 leave a last batch of one.
    return subject.agrees_with(subject.model.score(subject.graph, subject.pairs, batch_size=27))


def _ignores_the_truth(subject: _Subject) -> bool:
    if isinstance(subject.model, Oracle):
        return True
    blind = replace(subject.graph, positions=None)
    return subject.agrees_with(subject.model.score(blind, subject.pairs))


def _is_reproducible(subject: _Subject) -> bool:
    return subject.agrees_with(subject.trained().score(subject.graph, subject.pairs))


def _survives_saving(subject: _Subject) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        save_model(subject.model, Path(scratch) / "model")
        loaded = load_model(Path(scratch) / "model", into=subject.build()).use(subject.runtime)
    scores = loaded.score(subject.graph, subject.pairs)
    return subject.agrees_with(scores) and loaded.threshold == subject.model.threshold


_RULES: dict[str, Callable[[_Subject], bool]] = {
    "relabelling the nodes permutes the scores": _ignores_labels,
    "score(i, j) equals score(j, i)": _is_symmetric,
    "isolated nodes and separate components get finite scores": _is_finite,
    "the batch size changes nothing": _ignores_batches,
    "the latent positions are not read": _ignores_the_truth,
    "one seed gives one result": _is_reproducible,
    "saving and loading changes nothing": _survives_saving,
}
