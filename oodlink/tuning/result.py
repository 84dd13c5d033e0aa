"""`Tuning`: the trials of a search, the best settings, and how those did on the test links."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.prediction.predictor import LinkPredictor
from oodlink.tuning.trials import Trial
from oodlink.utils.wording import counted

_SHOWN = 10


class Tuning:
    """What `tune` returns. Print it for a table and a verdict.

    Attributes:
        best: The settings with the highest validation score, by name.
        test_score: Their score on the test links, which no trial saw.
        default_test_score: That of the model's defaults.
        predictor: A `LinkPredictor` with the best settings, fitted to the whole graph.
    """

    best: dict[str, Any]
    test_score: float
    default_test_score: float
    predictor: LinkPredictor

    def __init__(
        self,
        trials: Sequence[Trial],
        defaults: dict[str, Any],
        metric: str,
        test_links: int,
        test_scores: tuple[float, float],
        predictor: LinkPredictor,
    ) -> None:
        self._trials = [t._replace(settings=defaults | t.settings) for t in trials]
        self._order, self._metric, self._test_links = ranking(trials), metric, test_links
        self.best, self.predictor = self._trials[self._order[0]].settings, predictor
        self.test_score, self.default_test_score = test_scores

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial, with its settings, `score`, `seconds` and any `fault`."""
        rows = (t.settings | t._asdict() for t in self._trials)
        return pd.DataFrame(rows).drop(columns="settings").rename_axis("trial")

    @property
    def verdict(self) -> str:
        title, links = metric_title(self._metric), counted(self._test_links, "test link")
        default = f"{100 * self.default_test_score:.2f}"
        if self._order[0] == 0:
            return f"No trial beat the defaults. On {links}, they score {default}."
        return (
            f"On {links} that no trial saw, {title} is {100 * self.test_score:.2f} with the best "
            f"settings and {default} with the defaults. That is one split, so a small gap is noise."
        )

    def as_dict(self) -> dict[str, Any]:
        """Plain data, as `oodlink tune --json` prints it."""
        return {
            "metric": self._metric,
            "best": self.best,
            "best_trial": self._order[0],
            "test_score": self.test_score,
            "default_test_score": self.default_test_score,
            "trials": [{"trial": k, **trial._asdict()} for k, trial in enumerate(self._trials)],
        }

    def __str__(self) -> str:
        return "\n".join([table_of(self).markdown(), *lines_of(self)])


def ranking(trials: Sequence[Trial]) -> list[int]:
    """The numbers of those that have a score, the best first. A tie goes to the earlier one."""
    scores = {k: trial.score for k, trial in enumerate(trials) if trial.score is not None}
    return sorted(scores, key=lambda k: -scores[k])


def table_of(found: Tuning) -> Table:
    shown = list(dict.fromkeys([*found._order[:_SHOWN], 0]))
    rows = [
        [
            f"{k}{' (defaults)' * (k == 0)}",
            *map(_text, (trial := found._trials[k]).settings.values()),
            f"{100 * (trial.score or 0):.2f}",
            f"{trial.seconds:.0f}",
        ]
        for k in shown
    ]
    title = f"The best of {counted(len(found._trials), 'trial')}, on validation links, in per cent"
    return Table(title, ["trial", *found.best, metric_title(found._metric), "seconds"], rows)


def lines_of(found: Tuning) -> list[str]:
    best = ", ".join(f"{key} = {_text(value)}" for key, value in found.best.items())
    failed = [(k, trial.fault) for k, trial in enumerate(found._trials) if trial.fault]
    faults = [f"{counted(len(failed), 'trial')} failed. Trial {k}: {why}" for k, why in failed[:1]]
    return [*faults, f"Best settings: {{ {best} }}", found.verdict]


def _text(value: Any) -> str:
    """As an experiment's TOML file takes it."""
    return f"{value:.3g}" if isinstance(value, float) else json.dumps(value, default=repr)
