"""What `evaluate` found on a user's graph."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from oodlink.io.writers.text_table import Table
from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.split_sizes import sizes_table
from oodlink.learning.evaluation.verdict import verdict_on
from oodlink.learning.link_tests import ABOVE_REVERSE, SIGN_AUC, is_of_ranks
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate, spread_note, summarize
from oodlink.utils.wording import counted

# With fewer negatives than this, being above the 50th is no achievement.
_LEAST_NEGATIVES_FOR_HITS = 200
_HEADINGS = {"transductive": "small → small", "ood": "small → full", "whole": "full → full"}


class Evaluation:
    """What `evaluate` returns. Print it for tables and a verdict.

    Attributes:
        results: A DataFrame of `run, scenario, model, metric, value`. The scenarios are
            `transductive` (trained and tested on the small graph), `ood` (trained there, tested at
            full size) and `whole` (trained at full size, and tested on the same pairs as `ood`).
        summary: A DataFrame of means over the runs, with 95 % intervals.
        metric: The metric on which the verdict rests.
        verdict: The answer, in plain words.
        outcome: The same for a program: `no-signal`, `use-heuristic`, `train-small`, `unsettled`
            or `train-on-whole`.
    """

    def __init__(
        self,
        results: pd.DataFrame,
        settings: Mapping[str, Any],
        sizes: Mapping[str, Mapping[str, Any]],
        trained: Sequence[str],
        chance: Chance,
        shown: Sequence[str],
    ) -> None:
        self.results, self.summary = results, summarize(results)
        self._settings, self._sizes, self._shown = settings, sizes, shown
        defined = results[results["scenario"] == "whole"].groupby("metric", sort=False)["value"]
        measured = [metric for metric, values in defined if values.notna().all()]
        if settings["negatives"] in ("hard", "all nodes"):
            preferred = "mrr"
        else:
            has_enough = sizes["whole"]["tests"]["whole"]["negatives"] >= _LEAST_NEGATIVES_FOR_HITS
            preferred = "hits_at_50" if has_enough else "auc"
        self.metric = preferred if preferred in measured else measured[0]
        self.outcome, self.verdict = verdict_on(
            results, self.metric, trained, settings["sample"] is not None, chance
        )
        if settings["split"] == "time" and settings["runs"] > 1:
            self.verdict += (
                " Every run hides the same newest edges, so the runs vary less than new data would."
            )

    def tables(self) -> list[Table]:
        """The sizes of the splits, then a table for each metric that is printed."""
        runs, results = self._settings["runs"], self.results
        spread = counted(runs, "run")
        scenarios = results["scenario"].unique()
        header = ["trained → tested", *(_HEADINGS[scenario] for scenario in scenarios)]
        tables = [sizes_table("Edges and pairs in the first run", self._sizes)]
        for metric in dict.fromkeys([self.metric, *self._shown, "auc"]):
            values = results[results["metric"] == metric].groupby(["model", "scenario"])["value"]
            rows = [
                [model, *(Estimate.of(values.get_group((model, s))).text() for s in scenarios)]
                for model in results["model"].unique()
            ]
            title = f"{metric_title(metric)} (%), {self._against(metric)}{spread}"
            tables.append(Table(title, header, rows, spread_note(runs)))
        return tables

    def _against(self, metric: str) -> str:
        if metric in (ABOVE_REVERSE, SIGN_AUC):
            return ""
        if self._settings["split"] == "nodes":
            return "links of new nodes, "
        if (negatives := self._settings["negatives"]) != "all nodes":
            return f"{negatives} negatives, "
        return "filtered, " if is_of_ranks(metric) else "drawn negatives, "

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON. An undefined value is None."""
        frames = {"summary": self.summary, "results": self.results}
        return {
            "verdict": self.verdict,
            "outcome": self.outcome,
            "metric": self.metric,
            "settings": dict(self._settings),
            "sizes": dict(self._sizes),
            **{
                name: json.loads(f.to_json(orient="records", double_precision=15))
                for name, f in frames.items()
            },
        }

    def __str__(self) -> str:
        return "\n".join([*(table.markdown() for table in self.tables()), self.verdict])

    __repr__ = __str__
