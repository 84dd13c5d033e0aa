"""The rules that `check_model` tests, each with the likely cause of a failure."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oodlink.learning.contract.checked_model import Subject
from oodlink.models.oracle import Oracle
from oodlink.models.plugins import describe_failure
from oodlink.models.saving import load_model, save_model
from oodlink.utils.errors import OodlinkError


def _ignores_labels(subject: Subject) -> bool:
    order = np.random.default_rng(0).permutation(subject.graph.num_nodes)
    pairs = subject.graph.pairs_within(order, subject.pairs)
    return subject.agrees_with(subject.model.score(subject.graph.subgraph(order), pairs))


def _is_symmetric(subject: Subject) -> bool:
    return subject.agrees_with(subject.model.score(subject.graph, subject.pairs[:, ::-1]))


def _is_finite(subject: Subject) -> bool:
    shapes = [[], [(0, 1), (2, 3)], [(0, 1), (0, 2), (0, 3), (4, 5), (5, 6), (4, 6)]]
    graphs = (replace(subject.graph, edges=np.array(sorted(edges), int)) for edges in shapes)
    return all(np.isfinite(subject.model.score(graph, subject.pairs)).all() for graph in graphs)


def _ignores_batches(subject: Subject) -> bool:
    # 190 pairs in batches of 27 leave a last batch of one.
    return subject.agrees_with(subject.model.score(subject.graph, subject.pairs, batch_size=27))


def _ignores_the_truth(subject: Subject) -> bool:
    if isinstance(subject.model, Oracle):
        return True
    blind = replace(subject.graph, positions=None)
    return subject.agrees_with(subject.model.score(blind, subject.pairs))


def _is_reproducible(subject: Subject) -> bool:
    return subject.agrees_with(subject.trained().score(subject.graph, subject.pairs))


def _survives_saving(subject: Subject) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        save_model(subject.model, Path(scratch) / "model")
        loaded = load_model(Path(scratch) / "model", into=subject.build()).use(subject.runtime)
    scores = loaded.score(subject.graph, subject.pairs)
    return subject.agrees_with(scores) and loaded.threshold == subject.model.threshold


class _Rule(NamedTuple):
    statement: str
    holds: Callable[[Subject], bool]
    fault: str
    likely_cause: str


RULES = [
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
        "One seed gives two different results.",
        "layers in a plain list (use nn.ModuleList), or random numbers that are not torch's",
    ),
    _Rule(
        "saving and loading changes nothing",
        _survives_saving,
        "Saving and loading changes the scores.",
        "layers in a plain list (use nn.ModuleList), or a tensor that is not a parameter or buffer",
    ),
]


def faults_of(subject: Subject) -> Iterator[str]:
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
    for rule in RULES:
        try:
            if not rule.holds(subject):
                yield f"{rule.fault} Likely cause: {rule.likely_cause}."
        except Exception as error:
            yield f"It fails in the check that {rule.statement}. {explained(error)}"


def explained(error: Exception) -> str:
    return str(error) if isinstance(error, OodlinkError) else describe_failure(error)
