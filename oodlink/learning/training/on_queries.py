"""Training a model on a directed or typed graph: a hidden link must outscore its rivals.

Its rivals are the links that differ from it in one place: the source, the target, or the relation
and direction. A softmax over each of the three gives scores that also rank the whole graph's links.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from oodlink.data.holdouts.base import Hidden, Holdout, IsReserved, TooSmallError
from oodlink.features.relations.rivals import Rivals, other_answers, other_relations
from oodlink.features.relations.survey import survey_of
from oodlink.graph import Graph
from oodlink.graph.links import are_known, keys_of, links_of
from oodlink.graph.pairs import choose_rows
from oodlink.learning.metrics import Scores, auc, best_threshold
from oodlink.learning.training.history import History
from oodlink.learning.training.members import Members, Schedule
from oodlink.models.base import rows_on_device
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.seeding import generator
from oodlink.utils.threads import one_thread

MOST_LINKS, _LEAST_LINKS, _MOST_FOLDS = 8000, 2000, 30
_STANDARDISED_ROWS = 20_000
# Rules are stronger in the whole graph than in a fold, and the jitter prepares a model for that.
SCHEDULE = Schedule(steps=700, batch_size=24, decay_links=1500, jitter=0.3)


class Contests(NamedTuple):
    """Each is a hidden link, in the first place, and its rivals.

    Attributes:
        rows: `[contests, places, columns]`, as the model describes them.
        log_weights: How many links each place stands for. Padding has minus infinity.
        identities: A number for each hidden link.
    """

    rows: Tensor
    log_weights: Tensor
    identities: Tensor


class Lessons(NamedTuple):
    """Contests for an end of each hidden link, and for its relation and direction."""

    of_ends: Contests
    of_relations: Contests


def train_on_queries(
    model: Lookalike,
    graph: Graph,
    holdout: Holdout,
    seed: int,
    is_reserved: IsReserved | None = None,
) -> History:
    """Train in place, from new weights. `is_reserved` tells the links that must not be rivals."""
    started, rng = time.perf_counter(), generator(seed, "queries")
    lessons = lessons_from(model, graph, holdout, MOST_LINKS, rng, is_reserved)
    history = learn(model, lessons, SCHEDULE, seed)
    history.seconds = time.perf_counter() - started
    return history


def lessons_from(
    model: Lookalike,
    graph: Graph,
    holdout: Holdout,
    most_links: int,
    rng: np.random.Generator,
    is_reserved: IsReserved | None = None,
) -> Lessons:
    parts, wanted = [], min(max(len(links_of(graph)), _LEAST_LINKS), most_links)
    for observed, positives, _ in _folds(graph, holdout, rng):
        # A node without links would not be in an edge list, so nobody asks about it.
        positives = positives[(observed.degrees[positives[:, :2]] > 0).all(axis=1)]
        if len(positives := choose_rows(positives, wanted, rng)):
            parts.append(_lessons(model, graph, observed, positives, rng, is_reserved))
        if (wanted := wanted - len(positives)) == 0:
            break
    if not parts:
        raise TooSmallError(
            "No link can be hidden without leaving a node that has none, so there is nothing to "
            "learn from. Use --model pretrained."
        )
    return pooled(parts)


def pooled(parts: Sequence[Lessons]) -> Lessons:
    def joined(contests: Sequence[Contests]) -> Contests:
        return Contests(*map(torch.cat, zip(*contests, strict=True)))

    ends, relations = zip(*parts, strict=True)
    return Lessons(joined(ends), joined(relations))


def learn(model: Lookalike, lessons: Lessons, schedule: Schedule, seed: int) -> History:
    ends, rng = lessons.of_ends, generator(seed, "members")
    model.reinitialize(seed)
    rows = ends.rows.flatten(0, 1)
    with one_thread():
        with torch.no_grad():
            model.train().inputs(rows[:: len(rows) // _STANDARDISED_ROWS * 2 + 1])
        identities = ends.identities.repeat_interleave(ends.rows.shape[1]).cpu().numpy()
        members = Members(model, rows, identities, rng)
        members.rank([(ends.rows, ends.log_weights), lessons.of_relations[:2]], schedule)
        unseen = members.store().reshape(ends.log_weights.shape)
    history = History(
        model.runtime.device, model.backend(None), attempts=1, best_step=schedule.steps
    )
    weights = ends.log_weights.exp().cpu().numpy()[:, 1:].ravel().astype(float)
    if weights.any():
        drawn = rng.choice(len(weights), len(unseen), p=weights / weights.sum())
        scores = Scores(unseen[:, 0], unseen[:, 1:].ravel()[drawn])
        history.validation_auc, model.threshold = auc(scores), best_threshold(scores)
    return history


def _folds(graph: Graph, holdout: Holdout, rng: np.random.Generator) -> Iterator[Hidden]:
    """A small graph is dealt out more than once, and a large one gives all links from one fold."""
    rounds = (holdout.folds(graph, len(links_of(graph)), rng) for _ in range(_MOST_FOLDS // 10))
    return chain.from_iterable(rounds)


def _lessons(
    model: Lookalike,
    whole: Graph,
    observed: Graph,
    positives: np.ndarray,
    rng: np.random.Generator,
    is_reserved: IsReserved | None,
) -> Lessons:
    prepared = model.prepare(observed)

    def contests(own: np.ndarray, rivals: Rivals) -> Contests:
        links = np.concatenate([own[:, None], rivals.links], axis=1).reshape(-1, 3)
        is_barred = are_known(whole, links) | (observed.degrees[links[:, :2]] == 0).any(axis=1)
        if is_reserved is not None:
            is_barred |= is_reserved(whole, links)
        weights = np.pad(rivals.weights, ((0, 0), (1, 0))) * ~is_barred.reshape(len(own), -1)
        weights[:, 0] = 1
        described = rows_on_device(model, prepared, links[weights.ravel() > 0])
        rows = described.new_zeros((*weights.shape, described.shape[1]))
        log_weights = torch.tensor(weights, dtype=torch.float32, device=rows.device).log()
        rows[log_weights.isfinite()] = described
        return Contests(rows, log_weights, torch.from_numpy(keys_of(whole, own)))

    roles = survey_of(observed).roles_of(positives)
    queries = np.column_stack([positives[:, :2].ravel(), roles.ravel()])
    return Lessons(
        contests(positives.repeat(2, axis=0), other_answers(observed, queries, rng)),
        contests(positives, other_relations(observed, positives, rng)),
    )
