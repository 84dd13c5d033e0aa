"""Hiding known edges, and counting how many of them a prediction brings back."""

from dataclasses import replace

import numpy as np
from scipy.stats import poisson

from oodlink.data.holdouts.base import TooSmallError
from oodlink.graph import Graph
from oodlink.graph.links import distinct_links, links_of
from oodlink.kernels.candidates import Mix
from oodlink.learning.chance import Chance
from oodlink.learning.metrics import Scores, auc
from oodlink.models.attribute_cosine import AttributeCosine
from oodlink.models.base import LinkModel, as_seen_by, scorer
from oodlink.models.heuristics import PathsOfThree, PreferentialAttachment, ResourceAllocation
from oodlink.models.relation_rules import BestRule, Popularity
from oodlink.prediction.candidates import NearbyPairs, candidates_for
from oodlink.prediction.findings import Links, RelationCheck, SelfCheck
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import BLOCK_PAIRS, Scorer, best_links
from oodlink.prediction.self_check_trials import HIDDEN_SHARE, with_links_hidden, with_nodes_hidden
from oodlink.utils.progress import Progress
from oodlink.utils.seeding import generator

LEAST_EDGES, _MOST_CURVE_ROWS = 30, 20_000
_SIGNIFICANCE = 0.001


def self_check(fitted: FittedModel, asked: Scope, progress: Progress) -> SelfCheck | None:
    """None if too few edges can be hidden.

    A model that learnt from this graph is fitted again without the hidden edges. Any other is only
    calibrated without them.
    """
    if len(links_of(asked.graph)) < LEAST_EDGES:
        return None
    name, rng = fitted.name, generator(fitted.fitting.seed, "self-check")
    try:
        scope, wanted, positives, negatives = (
            with_nodes_hidden(asked, rng)
            if asked.of_new_nodes
            else with_links_hidden(asked, fitted.holdout_for(asked.graph), rng)
        )
        what = "nodes" if asked.of_new_nodes else "edges"
        with progress(f"Self-check: learning without the hidden {what}", None):
            learnt = (
                fitted.refitted(scope.graph, asked.of_new_nodes)
                if fitted.can_be_refitted_to(asked.graph)
                else fitted
            )
            calibrated = learnt.calibrated_on(scope.graph)
    except TooSmallError:
        return None
    observed, k = as_seen_by(calibrated.model, scope.graph), scope.k
    scope = replace(scope, graph=observed)
    longer = 2 * k if asked.per_node else min(2 * len(wanted), _MOST_CURVE_ROWS)
    for_curve = replace(scope, k=max(k, longer))
    score = scorer(calibrated.model, observed, BLOCK_PAIRS)
    # The check searches as the prediction does, even where fewer nodes would allow more.
    search = "exact" if candidates_for(asked).is_exact else "candidates"
    candidates = candidates_for(replace(scope, search=search))
    was_proposed = np.zeros(len(wanted), bool)

    with progress("Self-check: searching", candidates.size) as advance:

        def note(block: np.ndarray) -> None:
            if not candidates.is_exact:
                was_proposed[:] |= _among(wanted, block, scope)
            advance(len(block))

        found = {name: best_links(score, calibrated.ranking(for_curve), candidates, note)}
    with progress("Self-check: searching with two heuristics", None):
        for baseline, (kind, mix) in baselines(scope).items():
            suited = candidates
            if mix is not None:
                suited = candidates_for(replace(scope, search="auto"), NearbyPairs(scope, mix))
            found[baseline] = best_links(scorer(kind(), observed), for_curve, suited)

    is_hit = {label: _among(links.pairs, wanted, scope) for label, links in found.items()}
    ranks = {label: _ranks(links, scope) for label, links in found.items()}
    hits = {label: int(is_hit[label][ranks[label] < k].sum()) for label in found}
    stated = calibrated.probabilities(found[name].scores, HIDDEN_SHARE, asked.of_new_nodes)
    is_asked, chance_hits = ranks[name] < k, _chance_hits(scope, wanted)
    area, chance = _auc(score, positives, negatives)

    recall = kept = None
    if not candidates.is_exact:
        listed = Links(*(values[is_asked] for values in found[name]))
        lost = _would_be_listed(wanted[~was_proposed], score, listed, calibrated.ranking(scope))
        recall, kept = float(was_proposed.mean()), (hits[name] / (hits[name] + lost) if lost else 1)
    return SelfCheck(
        hidden=len(distinct_links(observed, wanted)),
        k=k,
        nodes=len(scope.sources) if asked.per_node else None,
        rows=int(is_asked.sum()),
        hits=hits,
        chance_hits=chance_hits,
        stated_hits=float(stated[is_asked].sum()),
        auc=area,
        has_signal=bool(
            area > chance.useful_auc
            # Per node, a hidden edge can be a hit twice.
            or poisson.sf((hits[name] - 1) // (1 + asked.per_node), chance_hits) < _SIGNIFICANCE
        ),
        precision={
            label: np.bincount(rank, is_hit[label]).cumsum() / np.bincount(rank).cumsum()
            for label, rank in ranks.items()
        },
        probabilities=stated,
        is_hit=is_hit[name],
        candidate_recall=recall,
        kept_hits=kept,
        of_new_nodes=asked.of_new_nodes,
        by_relation=_by_relation(
            observed,
            wanted,
            *(values[is_asked] for values in (found[name].pairs, is_hit[name], stated)),
        ),
    )


def _by_relation(
    graph: Graph, wanted: np.ndarray, rows: np.ndarray, is_hit: np.ndarray, stated: np.ndarray
) -> dict[str, RelationCheck]:
    if graph.arcs is None or graph.arcs.relations is None:
        return {}
    count = graph.arcs.num_relations
    hidden = np.bincount(distinct_links(graph, wanted)[:, 2], minlength=count)
    listed, hits, promised = (np.bincount(rows[:, 2], w, count) for w in (None, is_hit, stated))
    return {
        graph.arcs.name_of(k): RelationCheck(
            int(hidden[k]), int(listed[k]), int(hits[k]), float(promised[k])
        )
        for k in np.lexsort((-hidden, -listed)).tolist()
        if hidden[k] or listed[k]
    }


def baselines(scope: Scope) -> dict[str, tuple[type[LinkModel], Mix | None]]:
    """Each gets the candidates that suit it, so that a search among candidates is fair to it."""
    graph = scope.graph
    if scope.of_new_nodes:
        # Two sides need not have a column in common.
        can_compare = graph.attributes and graph.attributes.used and graph.sides is None
        cosine = {"similar attributes alone": (AttributeCosine, None)} if can_compare else {}
        return {**cosine, "popularity alone": (Popularity, None)}
    if graph.arcs is not None:
        return {"best rule alone": (BestRule, None), "popularity alone": (Popularity, None)}
    by_degree = {"degree alone": (PreferentialAttachment, Mix(0, 0, 0, 0))}
    if graph.sides is None:
        return {"resource allocation": (ResourceAllocation, Mix(1, 0, 0, 0)), **by_degree}
    # Nodes of different sides share no neighbour.
    return {"paths of three": (PathsOfThree, Mix(0, 0, 1, 0)), **by_degree}


def _among(rows: np.ndarray, others: np.ndarray, scope: Scope) -> np.ndarray:
    return np.isin(scope.identities(rows), scope.identities(others))


def _ranks(links: Links, scope: Scope) -> np.ndarray:
    """Each row's place from 0: in the whole list, or among its node's rows."""
    ranks = np.arange(len(links.pairs))
    if scope.per_node:
        order = np.argsort(scope.lists_of(links.pairs), kind="stable")
        sources = scope.lists_of(links.pairs)[order]
        ranks[order] = np.arange(len(order)) - np.searchsorted(sources, sources)
    return ranks


def _chance_hits(scope: Scope, wanted: np.ndarray) -> float:
    if scope.per_node:
        return float(np.minimum(scope.k / scope.open_partners[scope.lists_of(wanted)], 1).sum())
    return scope.rows * len(wanted) / scope.size


def _auc(score: Scorer, positives: np.ndarray, negatives: np.ndarray) -> tuple[float, Chance]:
    if len(negatives) == 0:
        return 0.5, Chance.among(len(positives), 1)
    area = auc(Scores(score(positives), score(negatives)))
    return area, Chance.among(len(positives), len(negatives))


def _would_be_listed(rows: np.ndarray, score: Scorer, listed: Links, scope: Scope) -> int:
    """How many of these rows score above the last one that was listed."""
    scores = scope.comparable(score(rows), rows)
    if not scope.per_node:
        return int(np.sum(scores > listed.scores.min(initial=np.inf)))
    last = np.full(len(scope.open_partners), np.inf)
    np.minimum.at(last, scope.lists_of(listed.pairs), listed.scores)
    return int(np.sum(scores > last[scope.lists_of(rows)]))
