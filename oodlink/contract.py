"""What every link predictor must satisfy, as checks that can be run on any model."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from oodlink.arguments import refusal
from oodlink.datasets.graphon_protocol import split_sampled_graphs
from oodlink.errors import OodlinkError, OodlinkWarning
from oodlink.graph import Graph
from oodlink.graphons.sbm import SBM
from oodlink.message_passing.dense_graph import DenseGraph
from oodlink.models.base import LinkModel, require_runtime
from oodlink.models.node.base import NodeModel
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

    An `OodlinkWarning` tells of weights that get no gradient, of scores that are probabilities and
    not logits, and of a `has_limit` that does not hold.

    Args:
        build: The model's class, or any function that gives a new one.
        runtime: Where to run it. By default, on the CPU.

    Returns:
        The rules that were checked.

    Raises:
        OodlinkError: Names every rule that the model breaks, with its likely cause.
    """
    if isinstance(build, LinkModel) or not callable(build):
        raise refusal("build", "a model's class, or a function that gives a new model", build)
    runtime = runtime or Runtime.choose("cpu")
    require_runtime(runtime)
    try:
        subject = _Subject(build, runtime)
    except Exception as error:
        raise OodlinkError(f"The model cannot be trained. {_explained(error)}") from error
    name, faults = type(subject.model).__name__, list(_faults(subject))
    if faults:
        listed = "".join(f"\n- {fault}" for fault in faults)
        raise OodlinkError(f"{name} breaks the model contract:{listed}")
    for doubt in _doubts(subject):
        warnings.warn(f"{name} {doubt}", OodlinkWarning, stacklevel=2)
    return [rule.statement for rule in _RULES]


class _Subject:
    """A trained model, with its scores on every pair of a graph that it has not seen."""

    def __init__(self, build: Callable[[], LinkModel], runtime: Runtime) -> None:
        self.build, self.runtime = build, runtime
        self.model = self.trained()
        self.graph = self.sample(20, seed=1)
        self.pairs = np.argwhere(np.tri(self.graph.num_nodes, k=-1))
        self.scores = self.model.score(self.graph, self.pairs)
        self.scores_again = self.model.score(self.graph, self.pairs)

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


class _Rule(NamedTuple):
    statement: str
    holds: Callable[[_Subject], bool]
    fault: str
    likely_cause: str


_RULES = [
    _Rule(
        "relabelling the nodes permutes the scores",
        _ignores_labels,
        "Relabelling the nodes changes the scores.",
        "it reads node ids, as an nn.Embedding does, or keeps something from an earlier graph",
    ),
    _Rule(
        "score(i, j) equals score(j, i)",
        _is_symmetric,
        "score(i, j) differs from score(j, i).",
        "it treats the two ends of a pair differently. Average over both orders",
    ),
    _Rule(
        "isolated nodes and separate components get finite scores",
        _is_finite,
        "Isolated nodes or separate components get no finite score.",
        "a division by a degree of 0, or a logarithm of 0. Use degrees.clamp(min=1)",
    ),
    _Rule(
        "the batch size changes nothing",
        _ignores_batches,
        "The batch size changes the scores.",
        "it normalises over the pairs of a batch, or squeezes a batch of one",
    ),
    _Rule(
        "the latent positions are not read",
        _ignores_the_truth,
        "The scores depend on the latent positions.",
        "it reads graph.positions, which only the oracle may",
    ),
    _Rule(
        "one seed gives one result",
        _is_reproducible,
        "One seed gives two results.",
        "layers in a plain list (use nn.ModuleList), or random numbers that are not torch's",
    ),
    _Rule(
        "saving and loading changes nothing",
        _survives_saving,
        "Saving and loading changes the scores.",
        "layers in a plain list (use nn.ModuleList), or a tensor that is no parameter or buffer",
    ),
]


def _faults(subject: _Subject) -> Iterator[str]:
    # Either of the first two faults would break nearly every rule, and hide its own cause.
    if not np.isfinite(subject.scores).all():
        yield "Some scores are not finite. Likely cause: a division by 0, or a logarithm of 0."
        return
    if not subject.agrees_with(subject.scores_again):
        yield (
            "Two identical calls give different scores. Likely cause: dropout that stays on. Use "
            "nn.Dropout, or pass training=self.training to F.dropout."
        )
        return
    for rule in _RULES:
        try:
            if not rule.holds(subject):
                yield f"{rule.fault} Likely cause: {rule.likely_cause}."
        except Exception as error:
            yield f"It fails in the check that {rule.statement}. {_explained(error)}"


def _explained(error: Exception) -> str:
    return str(error) if isinstance(error, OodlinkError) else describe_failure(error)


def _doubts(subject: _Subject) -> Iterator[str]:
    model = subject.model
    # The last step of training has left its gradients.
    if idle := [name for name, p in model.named_parameters() if p.requires_grad and p.grad is None]:
        yield (
            f"has weights that get no gradient, and never learn: {', '.join(idle)}. Likely cause: "
            "a detach(), a way through NumPy, or a layer that is not used."
        )
    if isinstance(model, NodeModel) and model.has_limit and not _scales_to_a_limit(subject, model):
        yield (
            "sets has_limit, but its limit would be wrong: encode must use only neighbor_sum, "
            "message_sum, degrees and num_nodes, and be unchanged when all are divided by N. "
            "Likely cause: a sum that is no mean, or degrees.clamp(min=1)."
        )
    if model.is_trainable and _gives_probabilities(subject):
        yield (
            "gives only scores from 0 to 1, so every pair counts as a link. Return logits from "
            "forward, without a sigmoid."
        )


@torch.no_grad()
def _scales_to_a_limit(subject: _Subject, model: NodeModel) -> bool:
    graph, x = model.prepare(subject.graph)
    matrix = DenseGraph.of(subject.graph, x.device).matrix
    try:
        scaled = model.encode(DenseGraph(matrix / len(matrix), num_nodes=1), x)
    except Exception:
        return False
    plain = model.encode(graph, x)
    return bool((scaled - plain).abs().max() <= 1e-3 * plain.abs().max())


@torch.no_grad()
def _gives_probabilities(subject: _Subject) -> bool:
    """Logits may lie from 0 to 1 after so brief a training, but not under any large weights too."""
    model, generator = subject.build().use(subject.runtime), torch.Generator().manual_seed(0)

    def scores_under_large_weights() -> np.ndarray:
        for weights in (p for p in model.parameters() if p.requires_grad):
            weights.copy_(3 * torch.randn(weights.shape, generator=generator))
        return model.score(subject.graph, subject.pairs)

    draws = chain([subject.scores], (scores_under_large_weights() for _ in range(8)))
    try:
        return all(((scores >= 0) & (scores <= 1)).all() for scores in draws)
    except Exception:
        # No rule says that a model must work with any weights.
        return False
