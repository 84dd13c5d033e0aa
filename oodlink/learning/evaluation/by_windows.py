"""Evaluates forecasts on the latest windows, trained on a sample and on the whole graph."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.holdouts.windows import Windows
from oodlink.data.protocols.next_window import window_test
from oodlink.learning.attribute_choice import with_useful_attributes
from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.result import Evaluation
from oodlink.learning.measuring import measure
from oodlink.learning.statistics import RESULT_COLUMNS
from oodlink.learning.training.on_windows import REACH, WindowExamples
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import with_blocks_for
from oodlink.utils.errors import OodlinkWarning
from oodlink.utils.seeding import generator

# Simple rules have no threshold, so MCC and balanced accuracy are left out.
_METRICS = ("hits_at_10", "hits_at_20", "hits_at_50", "hits_at_100", "average_precision")


def evaluate_windows(
    windows: Windows,
    models: Mapping[str, LinkModel],
    settings: Mapping[str, Any],
    asked_metrics: Sequence[str],
    progress: Callable[[str], None] | None,
) -> Evaluation:
    """Each run tests one window, the latest first, with models that learnt from earlier ones."""
    metrics = list(dict.fromkeys([*(asked_metrics or _METRICS), "auc", "mrr"]))
    examples, wanted = WindowExamples(windows, settings["seed"]), settings["runs"]
    # The oldest is only there to learn from.
    telling = islice(windows.telling_cuts(1, REACH * wanted), wanted + 1)
    if not (cuts := [k for k, _ in telling][:-1]):
        raise TooSmallError(
            "Too few windows have links to both train and test on. Shorten --horizon."
        )
    earliest = windows.cut(cuts[-1]).graph
    rows, sizes = list[tuple[Any, ...]](), dict[str, Any]()
    for run, k in enumerate(cuts):
        cut = windows.cut(k)
        test = window_test(cut, settings["negatives"], generator(examples.seed, "test", k))
        if run == 0:
            sizes, chance = (
                {"whole": {"tests": {"whole": test.sizes()}}},
                Chance.of(test, len(cuts)),
            )
        small = examples.of_sample(settings["sample"], settings["sampler"], k)
        scenarios = ({} if small is examples else {"ood": small}) | {"whole": examples}
        for label, given in models.items():
            if progress is not None:
                progress(f"{label}, window {run + 1} of {len(cuts)}")
            # The columns are chosen at the earliest cut, so that all runs share described pairs.
            model = with_useful_attributes(
                with_blocks_for(given, cut.graph), earliest, examples.seed
            )
            for scenario, source in scenarios.items():
                source.train(model, k)
                rows += [(run, scenario, label, *v) for v in measure(model, test, metrics).items()]
        examples.forget(k + 1)
    if len(cuts) < wanted:
        message = f"The history has only {len(cuts)} windows to test on, and so as many runs."
        warnings.warn(message, OodlinkWarning, stacklevel=3)
    trained = [label for label, model in models.items() if model.is_trainable]
    results, used = pd.DataFrame(rows, columns=RESULT_COLUMNS), {**settings, "runs": len(cuts)}
    return Evaluation(results, used, sizes, trained, chance, shown=asked_metrics)
