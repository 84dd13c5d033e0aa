"""The gate's test for a forecast: the latest windows, which the candidate has not learnt from."""

from collections.abc import Mapping

import numpy as np

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.windows import Windows
from oodlink.graph.pairs import distinct_pairs
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.fitting import Fitting, Training
from oodlink.learning.training.on_windows import WindowExamples
from oodlink.models.base import LinkModel
from oodlink.models.simple_rules import simple_rules
from oodlink.ops.retraining.gate import PairScores
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting.candidates import best_of_each
from oodlink.prediction.forecasting.fitting import calibrated_at, fit_at

_TESTED_WINDOWS, _LEAST_ROWS, _MOST_ROWS = 2, 200, 5000


def fit_forecaster(
    model: LinkModel, windows: Windows, fitting: Fitting
) -> tuple[FittedModel, Training]:
    """Trained on what came before the tested windows, and calibrated on the latest."""
    examples, k = WindowExamples(windows, fitting.seed), _tested_cuts(windows)[-1]
    fitted, training = fit_at(model, fitting, examples, k, windows.cut(k).graph)
    return calibrated_at(fitted, examples, 0, windows.cut(0).graph), training


def score_on_windows(
    windows: Windows, contenders: Mapping[str, LinkModel]
) -> dict[str, PairScores]:
    """Each model and simple rule makes its list, and all are scored on the rows of all lists.

    Pairs that are drawn at random are nearly all easy, and say little about the top of a list.
    """
    models = {**contenders, **simple_rules(windows.graph)}
    labels, scores = [], {name: list[np.ndarray]() for name in models}
    for k in _tested_cuts(windows):
        graph, _, positives = windows.cut(k)
        scope = scope_for(
            graph, int(np.clip(len(positives), _LEAST_ROWS, _MOST_ROWS)), repeats=True
        )
        lists = best_of_each(models, scope).values()
        pairs = distinct_pairs(np.concatenate([links.pairs for links in lists]))
        labels.append(np.isin(pair_keys(pairs), pair_keys(positives)))
        for name, model in models.items():
            scores[name].append(model.score(graph, pairs))
    if (is_link := np.concatenate(labels)).all() or not is_link.any():
        raise TooSmallError(
            "In the latest windows, all listed pairs had an event or none had, so no model can be "
            "judged. Choose another --horizon, or promote with --force."
        )
    joined = {name: np.concatenate(parts) for name, parts in scores.items()}
    thresholds = {name: model.threshold for name, model in models.items()}
    return {
        name: PairScores(s[is_link], s[~is_link], thresholds[name]) for name, s in joined.items()
    }


def _tested_cuts(windows: Windows) -> list[int]:
    """A short history keeps more of its windows to learn from."""
    cuts = WindowExamples(windows, 0).cuts_before(0)
    return cuts[: min(_TESTED_WINDOWS, max(len(cuts) // 2, 1))]
