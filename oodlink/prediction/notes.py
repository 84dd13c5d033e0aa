"""The sentences that go with a prediction: what it assumes, and how its self-check went."""

import numpy as np

from oodlink.data.counts import count_unlinked
from oodlink.data.holdouts import whole_nodes
from oodlink.graph import Graph
from oodlink.graph.labels import printable
from oodlink.graph.links import first_rows, links_of
from oodlink.io.readers.cells import listed
from oodlink.prediction.candidate_source import Candidates
from oodlink.prediction.directed_scope import DirectedScope
from oodlink.prediction.findings import RelationCheck, SelfCheck
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.scope import Scope
from oodlink.prediction.self_check_trials import HIDDEN_SHARE
from oodlink.utils.wording import amount, counted

NOT_A_FORECAST = "These are links that seem to be missing now. For future ones, use `forecast`."
RECALIBRATED = "The model was calibrated on another graph, so it was calibrated again on this one."

# Counts of hits that differ by fewer standard deviations than this may differ by luck.
CLEAR_GAP = 2.5
_RELATIONS_NAMED = 6
_CLEAR_RATIO, _LEAST_KEPT_HITS = 1.5, 0.9


def search_notes(scope: Scope, candidates: Candidates, model: str) -> list[str]:
    nodes = counted(int(scope.is_source.sum()), "new node" if scope.of_new_nodes else "node")
    among = f" of {nodes}" if scope.nodes is not None or scope.of_new_nodes else ""
    if scope.queries is not None and not scope.of_new_nodes:
        among = " for the query" if len(scope.queries.nodes) == 1 else " for the queries"
    across = "" if scope.graph.sides is None else " across the sides"
    noun = "unlinked pair"
    kind = (
        "" if scope.target_kind is None else f" to nodes of the kind {printable(scope.target_kind)}"
    )
    if isinstance(scope, DirectedScope):
        name = "" if scope.relation is None else f"{printable(scope.arcs.name_of(scope.relation))} "
        noun, across = (
            f"possible {name}link",
            " between the right kinds of node" * bool(scope.arcs.kinds.any()),
        )
    pairs = f"{counted(scope.open_pairs, noun)}{among}{kind or across}"
    if candidates.is_exact:
        notes = [f"Ranked {'the' if scope.open_pairs == 1 else 'all'} {pairs} with {model}."]
    else:
        notes = [f"Ranked {candidates.size:,} candidates from the {pairs} with {model}."]
    if scope.per_node and scope.queries is None and _has_lists_on_both_sides(scope):
        notes.append("Nodes of both sides have rows. --side 1 lists only the first column's nodes.")
    if not scope.per_node and scope.rows < scope.k:
        notes.append(f"There are no more than that, though {scope.k:,} were asked for.")
    if (
        isinstance(scope, DirectedScope)
        and scope.nodes is not None
        and (idle := int(((scope.open_partners == 0) & scope.may_ask[scope.lists[:, 0]]).sum()))
    ):
        notes.append(f"Listed nodes that can have no further such link: {idle:,}.")
    if scope.queries is not None:
        is_empty = scope.open_partners[scope.lists_for(scope.queries)] == 0
        is_empty &= scope.may_ask[scope.queries.nodes]
        if numbers := [str(number) for number in scope.queries.numbers[is_empty]]:
            notes.append(
                f"No answer is left for query {listed(numbers)}: all are known or excluded, or the "
                "node is not of the kind that stands at that end of the relation."
            )
    return notes


def _has_lists_on_both_sides(scope: Scope) -> bool:
    if (sides := scope.graph.sides) is None or scope.graph.arcs or scope.of_new_nodes:
        return False
    return len(np.unique(sides[scope.is_source])) == 2


def assumption_notes(scope: Scope, fitted: FittedModel, missing: float) -> list[str]:
    assert fitted.calibration is not None
    if scope.of_new_nodes and fitted.calibration.of_new_nodes is not None:
        return [f"Their probabilities assume that {whole_nodes.ASSUMPTION}."]
    graph, holdout = scope.graph, fitted.calibration.holdout
    relation = scope.relation if isinstance(scope, DirectedScope) else None
    lacking, unlinked = _lacking(graph, missing), count_unlinked(graph)
    own, name = lacking, ""
    if graph.arcs is not None and relation is not None:
        own *= graph.arcs.counts[relation] / len(graph.arcs.rows)
        name = f"{printable(graph.arcs.name_of(relation))} "
    notes = [
        f"Probabilities assume that {100 * missing:.3g} % of the true {name}links, about "
        f"{amount(own)}, {holdout.assumption} (--missing).",
    ]
    if round(lacking) > unlinked:
        notes.append(
            f"That cannot be, with only {counted(unlinked, 'unlinked pair')}, so they are too "
            "high: lower --missing."
        )
    return notes


def _lacking(graph: Graph, missing: float) -> float:
    return len(links_of(graph)) * missing / (1 - missing)


def expectation_note(graph: Graph, pairs: np.ndarray, probabilities: np.ndarray) -> str:
    firsts, rows = first_rows(graph, pairs), counted(len(pairs), "row")
    expected = amount(probabilities[firsts].sum())
    if len(firsts) == len(pairs):
        return f"Expected hits among the {rows}: {expected}."
    return (
        f"Some pairs are listed for both ends. Expected hits among the "
        f"{counted(len(firsts), 'different pair')} in the {rows}: {expected}."
    )


def self_check_caveats(
    fitted: FittedModel, scope: Scope, was_wanted: bool, check: SelfCheck | None
) -> list[str]:
    if not was_wanted:
        return ["No self-check was run, since it was turned off."]
    if check is None and scope.of_new_nodes:
        return ["No self-check was run for the new nodes, since too few like them can be hidden."]
    if check is None:
        if scope.nodes is None and not scope.queries:
            return ["No self-check was run, since too few known links can be hidden."]
        return [
            "No self-check was run, since too few known links of the listed nodes can be hidden. "
            "To see how far such rows hold, make the same request for all nodes."
        ]
    if fitted.model.is_trainable and not fitted.can_be_refitted_to(scope.graph):
        return [
            "If the model learnt from some of this graph's links, it has seen hidden ones too, and "
            "the self-check flatters it."
        ]
    return []


def verdict_notes(
    scope: Scope, check: SelfCheck | None, probabilities: np.ndarray
) -> tuple[list[str], bool]:
    """How far the rows can be trusted, and whether they are any better than chance.

    Args:
        probabilities: Those of the real rows, if as much were missing as the check hides.
    """
    findings = [] if check is None else _findings(check)
    if no_signal := _why_no_signal(scope, check, probabilities):
        rows = "the new nodes' rows" if scope.of_new_nodes else "these rows"
        return [*findings, f"No signal: {no_signal}. Do not act on {rows}."], False
    doubts = [] if check is None else _doubts(check, probabilities)
    return [*findings, *doubts], True


def _findings(check: SelfCheck) -> list[str]:
    (_, hits), *baselines = check.hits.items()
    verb = "was" if hits == 1 else "were"
    rows = f"the top {check.rows:,}"
    if check.nodes is not None:
        rows = f"the {check.rows:,} rows for {counted(check.nodes, 'node')}"
    others = ", ".join(f"{name} {count:,}" for name, count in baselines)
    opening = f"Self-check: with {counted(check.hidden, 'known link')} hidden"
    if check.of_new_nodes:
        opening = f"Self-check for new nodes: with all {check.hidden:,} links of some nodes hidden"
    notes = [
        f"{opening}, {hits:,} of {rows} "
        f"{verb} among them ({others}, chance {amount(check.chance_hits)}).",
        f"The probabilities promised {amount(check.stated_hits)}.",
    ]
    if len(check.by_relation) > 1 and (
        listing := [item for item in check.by_relation.items() if item[1].rows]
    ):
        parts = [
            f"{printable(name)} {own.hits:,} of {own.rows:,} ({amount(own.stated_hits)} promised)"
            for name, own in listing
        ]
        notes.append(f"Hits by relation: {listed(parts, _RELATIONS_NAMED)}.")
    if check.candidate_recall is not None and check.kept_hits is not None:
        held = f"The candidates held {100 * check.candidate_recall:.0f} % of the hidden links"
        kept = f"about {100 * check.kept_hits:.0f} % of the hits that an exact search would have"
        notes.append(f"{held}, and kept {kept}." if hits else f"{held}.")
    return notes


def _why_no_signal(scope: Scope, check: SelfCheck | None, probabilities: np.ndarray) -> str | None:
    if check is not None and not check.has_signal:
        return (
            f"{next(iter(check.hits))} told this graph's hidden links from random pairs no better "
            f"than luck can explain (AUC {check.auc:.2f})"
        )
    if scope.of_new_nodes:
        return None
    # A link hidden in a ring leaves a gap that is easy to tell, but the ring itself has no gap.
    unlinked = count_unlinked(scope.graph)
    at_random = min(_lacking(scope.graph, HIDDEN_SHARE) / unlinked, 1)
    if len(probabilities) < unlinked and probabilities.max() < at_random / _CLEAR_RATIO:
        return (
            "none of these pairs looks like a missing link, and even the first is no likelier "
            "to be one than a pair picked at random"
        )
    return None


def _is_overstated(check: RelationCheck) -> bool:
    excess = check.stated_hits - check.hits
    return bool(excess > max(CLEAR_GAP * np.sqrt(check.stated_hits), 0.25 * check.hits))


def _doubts(check: SelfCheck, probabilities: np.ndarray) -> list[str]:
    (model, hits), *baselines = check.hits.items()
    doubts = []
    if not hits:
        doubts.append(
            "None of the hidden links was found, so these predictions may be no better than chance."
        )
    elif (
        not check.of_new_nodes
        and check.stated_hits / check.rows > _CLEAR_RATIO * probabilities.mean()
    ):
        doubts.append(
            "Expect fewer from the real rows: the graph as it is has fewer obvious gaps than "
            "hiding links at random makes."
        )
    rival, theirs = max(baselines, key=lambda baseline: baseline[1])
    if theirs - hits > CLEAR_GAP * np.sqrt(theirs + hits):
        doubts.append(f"On this graph, {rival} does clearly better than {model}.")
    if _is_overstated(RelationCheck(check.hidden, check.rows, hits, check.stated_hits)):
        doubts.append("Clearly fewer came back than promised: read the probabilities as too high.")
    elif overstated := [
        printable(k) for k, own in check.by_relation.items() if _is_overstated(own)
    ]:
        doubts.append(f"Read the probabilities of {listed(overstated)} as too high.")
    if check.kept_hits is not None and check.kept_hits < _LEAST_KEPT_HITS:
        doubts.append("--search exact would find more, but takes longer.")
    return doubts
