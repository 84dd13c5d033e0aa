"""The one path from a fitted model and a graph to scores, probabilities, links and evidence."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from oodlink.data.training_tasks import TooSmallError
from oodlink.graph import Graph
from oodlink.models.base import LinkModel, require_memory, scorer
from oodlink.models.registry import model_name
from oodlink.prediction.calibration import Calibrated, calibrate
from oodlink.prediction.candidates import Proposals
from oodlink.prediction.explanation import Explanation, explain_pair
from oodlink.prediction.findings import Links, SelfCheck
from oodlink.prediction.notes import assumption_notes, expectation_note, search_notes
from oodlink.prediction.result import Prediction
from oodlink.prediction.scope import Scope, require_unlinked_pairs
from oodlink.prediction.search import BLOCK_PAIRS, best_links, checked
from oodlink.prediction.self_check import self_check
from oodlink.utils.progress import Progress, quietly
from oodlink.utils.seeding import generator


def score_pairs(model: LinkModel, graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """The model's own scores, which need no calibration."""
    require_memory(model, graph, training=False)
    return checked(model.score(graph, pairs))


class LinkFinder:
    """Calibrates `model` on `graph` once, for any number of questions.

    Args:
        refit: Fits the model anew, if it learnt from `graph`. The self-check needs one that has
            never seen the edges that it hides.
    """

    def __init__(
        self,
        model: LinkModel,
        graph: Graph,
        seed: int,
        refit: Callable[[Graph], LinkModel] | None = None,
    ) -> None:
        require_memory(model, graph, training=False)
        self.model, self.graph, self.seed, self.refit = model, graph, seed, refit

    @cached_property
    def calibrated(self) -> Calibrated:
        require_unlinked_pairs(self.graph)
        return calibrate(self.model, self.graph, self.seed)

    def probabilities(self, pairs: np.ndarray, missing: float) -> np.ndarray:
        """1 for a pair that is an edge."""
        scores = checked(self.calibrated.model.score(self.graph, np.sort(pairs, axis=1)))
        unlinked = self.calibrated.curve.probabilities(scores, missing)
        return np.where(self.graph.has_edges(pairs), 1.0, unlinked)

    def explain(self, source: int, target: int, missing: float) -> Explanation:
        """An edge is explained as it would be if it were missing."""
        graph, model, pair = self.graph, self.calibrated.model, sorted((source, target))
        if is_edge := bool(graph.has_edges([pair])[0]):
            graph = graph.keep_edges((graph.edges != pair).any(axis=1))
        scores = checked(model.score(graph, [pair]))
        (probability,) = self.calibrated.curve.probabilities(scores, missing)
        return explain_pair(model, graph, source, target, probability, missing, is_edge)

    def predict(
        self, scope: Scope, missing: float, check: bool = True, progress: Progress = quietly
    ) -> Prediction:
        scope.require_open_pairs()
        with progress("Calibrating", None):
            calibrated = self.calibrated
        proposals = Proposals(scope)
        with progress("Searching", proposals.size) as advance:
            score = scorer(calibrated.model, self.graph, BLOCK_PAIRS)
            found = best_links(score, scope, proposals, lambda block: advance(len(block)))
        outcome = self.self_check(scope, progress) if check else None
        return self.assemble(calibrated, scope, found, missing, check, outcome)

    def assemble(
        self,
        calibrated: Calibrated,
        scope: Scope,
        found: Links,
        missing: float,
        check: bool,
        outcome: SelfCheck | None,
    ) -> Prediction:
        """From the results of the steps of `predict`, wherever those were run."""
        stated = calibrated.curve.probabilities(found.scores, missing)
        notes = [
            *search_notes(scope, Proposals(scope), model_name(type(self.model))),
            *assumption_notes(self.graph, missing),
            expectation_note(found.pairs, stated),
        ]
        remarks = self._remarks(scope, check, outcome)
        return Prediction(calibrated, found, missing, notes, outcome, remarks)

    def self_check(self, scope: Scope, progress: Progress = quietly) -> SelfCheck | None:
        def learn(observed: Graph) -> Calibrated:
            with progress("Self-check: learning without the hidden edges", None):
                model = self.model if self.refit is None else self.refit(observed)
                return calibrate(model, observed, self.seed)

        rng = generator(self.seed, "self-check")
        try:
            return self_check(model_name(type(self.model)), learn, scope, rng, progress)
        except TooSmallError:
            return None

    def _remarks(self, scope: Scope, was_wanted: bool, check: SelfCheck | None) -> list[str]:
        if not was_wanted:
            return ["No self-check was run, since it was turned off."]
        if check is None:
            links = "known links" if scope.nodes is None else "known links of the listed nodes"
            return [f"No self-check was run, since too few {links} can be hidden."]
        if self.refit is None and self.model.is_trainable:
            return ["If the model was fitted to this very graph, it has seen the hidden links."]
        return []
