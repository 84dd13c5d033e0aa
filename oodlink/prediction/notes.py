"""The sentences that go with a prediction: what it assumes, and how its self-check went."""

import numpy as np

from oodlink.data.holdouts.base import Holdout
from oodlink.data.inspection import count_unlinked
from oodlink.graph import Graph
from oodlink.kernels.pair_keys import pair_keys
from oodlink.prediction.candidates import Candidates
from oodlink.prediction.findings import SelfCheck
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.scope import Scope
from oodlink.prediction.self_check import HIDDEN_SHARE
from oodlink.utils.wording import amount, counted

NOT_A_FORECAST = "These are links that seem to be missing now. For future ones, use `forecast`."
RECALIBRATED = "The model was calibrated on another graph, so it was calibrated again on this one."

# Counts of hits that differ by fewer standard deviations than this may differ by luck.
CLEAR_GAP = 2.5
_CLEAR_RATIO, _LEAST_KEPT_HITS = 1.5, 0.9


def search_notes(scope: Scope, candidates: Candidates, model: str) -> list[str]:
    among = "" if scope.nodes is None else f" of {counted(len(scope.sources), 'node')}"
    across = "" if scope.graph.sides is None else " across the sides"
    pairs = f"{counted(scope.open_pairs, 'unlinked pair')}{among}{across}"
    if candidates.is_exact:
        notes = [f"Ranked {'the' if scope.open_pairs == 1 else 'all'} {pairs} with {model}."]
    else:
        notes = [f"Ranked {candidates.size:,} candidates from the {pairs} with {model}."]
    if not scope.per_node and scope.rows < scope.k:
        notes.append(f"There are no more than that, though {scope.k:,} were asked for.")
    return notes


def assumption_notes(graph: Graph, holdout: Holdout, missing: float) -> list[str]:
    lacking, unlinked = _lacking(graph, missing), count_unlinked(graph)
    notes = [
        f"Probabilities assume that {100 * missing:.3g} % of the true links, about "
        f"{amount(lacking)}, {holdout.assumption} (--missing).",
    ]
    if round(lacking) > unlinked:
        notes.append(
            f"That cannot be, with only {counted(unlinked, 'unlinked pair')}, so they are too "
            "high: lower --missing."
        )
    return notes


def _lacking(graph: Graph, missing: float) -> float:
    return graph.num_edges * missing / (1 - missing)


def expectation_note(pairs: np.ndarray, probabilities: np.ndarray) -> str:
    _, firsts = np.unique(pair_keys(pairs), return_index=True)
    note = f"Expected hits among the {counted(len(pairs), 'row')}: {amount(probabilities.sum())}."
    if len(firsts) == len(pairs):
        return note
    return (
        f"{note} Some pairs are listed for both ends: {amount(probabilities[firsts].sum())} among "
        f"the {counted(len(firsts), 'different pair')}."
    )


def self_check_caveats(
    fitted: FittedModel, scope: Scope, was_wanted: bool, check: SelfCheck | None
) -> list[str]:
    if not was_wanted:
        return ["No self-check was run, since it was turned off."]
    if check is None:
        links = "known links" if scope.nodes is None else "known links of the listed nodes"
        return [f"No self-check was run, since too few {links} can be hidden."]
    if fitted.model.is_trainable and not fitted.can_be_refitted_to(scope.graph):
        return [
            "If the model learnt from some of this graph's links, it has seen hidden ones too, and "
            "the self-check flatters it."
        ]
    return []


def verdict_notes(
    graph: Graph, check: SelfCheck | None, probabilities: np.ndarray
) -> tuple[list[str], bool]:
    """How far the rows can be trusted, and whether they are any better than chance.

    Args:
        probabilities: Those of the real rows, if as much were missing as the check hides.
    """
    findings = [] if check is None else _findings(check)
    if no_signal := _why_no_signal(graph, check, probabilities):
        return [*findings, f"No signal: {no_signal}. Do not act on these rows."], False
    doubts = [] if check is None else _doubts(check, probabilities)
    return [*findings, *doubts], True


def _findings(check: SelfCheck) -> list[str]:
    (_, hits), *baselines = check.hits.items()
    verb = "was" if hits == 1 else "were"
    rows = f"the top {check.rows:,}"
    if check.nodes is not None:
        rows = f"the {check.rows:,} rows for {counted(check.nodes, 'node')}"
    others = ", ".join(f"{name} {count:,}" for name, count in baselines)
    notes = [
        f"Self-check: with {counted(check.hidden, 'known link')} hidden, {hits:,} of {rows} "
        f"{verb} among them ({others}, chance {amount(check.chance_hits)}).",
        f"The probabilities promised {amount(check.stated_hits)}.",
    ]
    if check.candidate_recall is not None and check.kept_hits is not None:
        held = f"The candidates held {100 * check.candidate_recall:.0f} % of the hidden links"
        kept = f"about {100 * check.kept_hits:.0f} % of the hits that an exact search would have"
        notes.append(f"{held}, and kept {kept}." if hits else f"{held}.")
    return notes


def _why_no_signal(graph: Graph, check: SelfCheck | None, probabilities: np.ndarray) -> str | None:
    if check is not None and not check.has_signal:
        return (
            f"{next(iter(check.hits))} told this graph's hidden links from random pairs no better "
            f"than luck can explain (AUC {check.auc:.2f})"
        )
    # A link hidden in a ring leaves a gap that is easy to tell, but the ring itself has no gap.
    unlinked = count_unlinked(graph)
    at_random = min(_lacking(graph, HIDDEN_SHARE) / unlinked, 1)
    if len(probabilities) < unlinked and probabilities.max() < at_random / _CLEAR_RATIO:
        return (
            "none of these pairs looks like a missing link, and even the first is no likelier "
            "to be one than a pair picked at random"
        )
    return None


def _doubts(check: SelfCheck, probabilities: np.ndarray) -> list[str]:
    (model, hits), *baselines = check.hits.items()
    doubts = []
    if not hits:
        doubts.append(
            "None of the hidden links was found, so these predictions may be no better than chance."
        )
    elif check.stated_hits / check.rows > _CLEAR_RATIO * probabilities.mean():
        doubts.append(
            "Expect fewer from the real rows: the graph as it is has fewer obvious gaps than "
            "hiding links at random makes."
        )
    rival, theirs = max(baselines, key=lambda baseline: baseline[1])
    if theirs - hits > CLEAR_GAP * np.sqrt(theirs + hits):
        doubts.append(f"On this graph, {rival} does clearly better than {model}.")
    if check.stated_hits - hits > max(CLEAR_GAP * np.sqrt(check.stated_hits), 0.25 * hits):
        doubts.append("Clearly fewer came back than promised: read the probabilities as too high.")
    if check.kept_hits is not None and check.kept_hits < _LEAST_KEPT_HITS:
        doubts.append("--search exact would find more, but takes longer.")
    return doubts
