"""What a trial does: it fits a model with some settings, and scores it on held-out links."""

import math
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.whole_nodes import without_extra_nodes
from oodlink.graph import Graph
from oodlink.learning.fitting import Fitting
from oodlink.learning.link_tests import LinkTest, drawn_negatives, is_of_ranks
from oodlink.learning.metrics import Scores, metric_named
from oodlink.learning.training import TrainingSettings
from oodlink.learning.training.settings import suited_to
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import with_blocks_for
from oodlink.models.plugins import describe_failure
from oodlink.models.registry import construct
from oodlink.prediction.fitted import fit_model
from oodlink.prediction.predictor import LinkPredictor
from oodlink.utils.errors import InputError, OodlinkError, OodlinkWarning
from oodlink.utils.seeding import generator

VALIDATION, TEST = "validation", "test"
_HELD_OUT, _LEAST_LINKS = 0.1, 20
# Ranking a link among all nodes costs a score for each node.
_MOST_LINKS, _MOST_RANKED = 20_000, 1000


class Trial(NamedTuple):
    """A trial that failed has no `score`, and says why."""

    settings: dict[str, Any]
    score: float | None
    seconds: float
    fault: str | None = None


@dataclass(frozen=True, eq=False)
class Bench:
    """The model, and the two sets of held-out links that its settings are scored on.

    The validation links are taken from the test's graph. So nothing that a trial is given depends
    on which links the test has, and not even its unlinked pairs avoid them.
    """

    model: LinkModel
    fitting: Fitting
    metric: str
    tests: Mapping[str, LinkTest]

    @classmethod
    def on(cls, graph: Graph, model: LinkModel, fitting: Fitting, metric: str) -> Self:
        measure = metric_named(metric)
        fitting.holdout.require_usable(graph := without_extra_nodes(graph))
        tests, is_ranked = {}, graph.arcs is not None and is_of_ranks(metric)
        for part in (TEST, VALIDATION):
            rng = generator(fitting.seed, "tune", part)
            graph, hidden, _ = fitting.holdout.hide(graph, _HELD_OUT, rng)
            links = hidden[: _MOST_RANKED if is_ranked else _MOST_LINKS]
            negatives = drawn_negatives(graph, links, hidden, False, rng)
            if min(len(links), len(negatives)) < _LEAST_LINKS:
                raise TooSmallError(
                    f"Tuning holds out {_LEAST_LINKS} or more links and unlinked pairs twice, and "
                    "this graph is too small for that. Use the model pretrained, which needs none."
                )
            any_scores = Scores(np.ones(len(links)), np.zeros(len(negatives)))
            if not is_ranked and math.isnan(measure(any_scores)):
                raise InputError(
                    f"{metric} is undefined on the {len(negatives):,} unlinked pairs that are held "
                    "out. Choose another --metric."
                )
            tests[part] = LinkTest(graph, links, hidden, negatives, is_ranked)
        return cls(model, fitting, metric, tests)

    def trial(self, settings: dict[str, Any], part: str = VALIDATION) -> Trial:
        """With no settings, a failure is raised and not returned."""
        started, test = time.perf_counter(), self.tests[part]
        try:
            model, fitting = self._configured(settings)
            with warnings.catch_warnings(action="ignore", category=OodlinkWarning):
                model = with_blocks_for(model, test.graph)
                if (fitting.sample or 1) < 1:
                    # Fine-tuning would learn from the whole graph.
                    model = fitting.trained(model, test.graph)
                else:
                    model = fit_model(model, test.graph, fitting, for_new_nodes=False)[0].model
                score = test.measure(model, [self.metric]).metrics[self.metric]
        except Exception as error:
            if not settings or isinstance(error, OSError):
                raise
            fault = str(error) if isinstance(error, OodlinkError) else describe_failure(error)
            return Trial(settings, None, time.perf_counter() - started, fault)
        return Trial(settings, score, time.perf_counter() - started)

    def predictor(self, settings: Mapping[str, Any]) -> LinkPredictor:
        """With these settings, and not yet fitted."""
        model, fitting = self._configured(settings)
        return LinkPredictor(model, device=model.runtime.device, **vars(fitting))

    def _configured(self, settings: Mapping[str, Any]) -> tuple[LinkModel, Fitting]:
        kind, known = type(self.model), self.model.options
        options = known | {key: value for key, value in settings.items() if key in known}
        training = {key: value for key, value in settings.items() if key not in known}
        fitting = self.fitting
        if training:
            usual = suited_to(kind, TrainingSettings())
            fitting = replace(fitting, training=replace(usual, **training))
        return construct(kind, options, kind.__name__).use(self.model.runtime), fitting
