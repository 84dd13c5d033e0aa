"""One prediction from start to end, for Python, the command and the flows alike."""

from typing import NamedTuple

import numpy as np

from oodlink.prediction import attribute_notes, notes
from oodlink.prediction.candidates import candidates_for
from oodlink.prediction.findings import SelfCheck
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.result import Findings, Prediction
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import answers_in
from oodlink.prediction.search_backend import search_and_check
from oodlink.prediction.self_check_trials import HIDDEN_SHARE
from oodlink.utils.progress import Progress


class _Part(NamedTuple):
    """What was found for the linked nodes, or for the new ones."""

    pairs: np.ndarray
    probabilities: np.ndarray
    queries: np.ndarray | None
    notes: list[str]
    verdict: list[str]
    has_signal: bool
    check: SelfCheck | None


def run_prediction(
    fitted: FittedModel,
    scope: Scope,
    missing: float,
    wants_check: bool,
    was_recalibrated: bool,
    progress: Progress,
    threads: int | None,
) -> Prediction:
    """`fitted` is calibrated on the scope's graph, which is as the model sees it."""
    graph = scope.graph
    parts = [_predict(fitted, part, missing, wants_check, progress) for part in scope.parts()]
    pairs = np.concatenate([part.pairs[:, :3] for part in parts])
    probabilities = np.concatenate([part.probabilities for part in parts])
    queries = None if scope.queries is None else np.concatenate([p.queries for p in parts])
    if len(parts) > 1:
        order = np.argsort(-probabilities if queries is None else queries, kind="stable")
        order = order if scope.per_node else order[: scope.k]
        pairs, probabilities = pairs[order], probabilities[order]
        queries = None if queries is None else queries[order]
    remarks = [
        *[notes.NOT_A_FORECAST] * (graph.times is not None),
        *(note for part in parts for note in part.notes),
        *[notes.RECALIBRATED] * was_recalibrated,
        *attribute_notes.column_notes(fitted.model),
        *attribute_notes.unlinked_node_notes(scope, pairs),
        notes.expectation_note(graph, pairs, probabilities),
    ]
    verdict = list(dict.fromkeys(sentence for part in parts for sentence in part.verdict))
    check = next(filter(None, (part.check for part in parts)), None)
    findings = Findings(remarks, verdict, any(part.has_signal for part in parts), check)
    return Prediction(
        fitted.model, graph, pairs, probabilities, findings, threads, queries, missing
    )


def _predict(
    fitted: FittedModel, scope: Scope, missing: float, wants_check: bool, progress: Progress
) -> _Part:
    found, check = search_and_check(fitted, scope, wants_check, progress)
    (pairs, scores), queries = answers_in(found, scope)
    stated, comparable = (
        fitted.probabilities(scores, share, scope.of_new_nodes) for share in (missing, HIDDEN_SHARE)
    )
    remarks = [
        *notes.search_notes(scope, candidates_for(scope), fitted.name),
        *notes.assumption_notes(scope, fitted, missing),
    ]
    verdict, has_signal = notes.verdict_notes(scope, check, comparable)
    verdict += notes.self_check_caveats(fitted, scope, wants_check, check)
    return _Part(pairs, stated, queries, remarks, verdict, has_signal, check)
