"""What `evaluate` found by ranking hidden links, also by direction and by relation."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from oodlink.graph.labels import printable, shortened
from oodlink.io.readers.cells import listed
from oodlink.io.writers.text_table import Table
from oodlink.kernels.pair_keys import link_keys
from oodlink.learning.chance import Chance
from oodlink.learning.evaluation.result import Evaluation
from oodlink.learning.link_tests import (
    ABOVE_REVERSE,
    RANK_METRICS,
    SIGN_AUC,
    LinkTest,
    Measured,
    rank_metric,
)
from oodlink.learning.metrics import metric_title
from oodlink.utils.wording import counted

_GROUP = ["scenario", "model", "by", "group"]
_RELATIONS_SHOWN = 20


class RankEvaluation(Evaluation):
    """An `Evaluation` of a directed or typed graph, or of a split that was given.

    Attributes:
        breakdown: A DataFrame of `scenario, model, by, group, queries, mrr, hits_at_1, hits_at_3,
            hits_at_10`, as means over runs. `by` is `direction`, `relation` or `part`.
        notes: Sentences on what was ranked, and on what makes the test easier or harder.
    """

    def __init__(
        self,
        results: pd.DataFrame,
        settings: Mapping[str, Any],
        sizes: Mapping[str, Mapping[str, Any]],
        trained: Sequence[str],
        chance: Chance,
        shown: Sequence[str],
        groups: Sequence[tuple[Any, ...]],
        notes: list[str],
    ) -> None:
        special = [name for name in (ABOVE_REVERSE, SIGN_AUC) if name in set(results["metric"])]
        super().__init__(results, settings, sizes, trained, chance, [*shown, *special])
        runs = pd.DataFrame(groups, columns=["run", *_GROUP, "queries", *RANK_METRICS])
        self.breakdown = runs.drop(columns="run").groupby(_GROUP, sort=False, as_index=False).mean()
        self.notes, self._lead = notes, next(iter([*trained, *results["model"]]))
        self.verdict = " ".join([*notes, self.verdict])

    def tables(self) -> list[Table]:
        """After those of an `Evaluation`, the first model's ranks by direction and by relation."""
        tables, parts = super().tables(), self.breakdown
        own = parts[(parts["model"] == self._lead) & (parts["scenario"] == "whole")]
        for by, part in own.groupby("by", sort=False):
            part = part.sort_values("queries", ascending=False, kind="stable")
            rows = [
                [
                    shortened(printable(group)),
                    f"{queries:,.0f}",
                    *(f"{100 * v:.1f}" for v in values),
                ]
                for group, queries, *values in part.iloc[:_RELATIONS_SHOWN, 3:].itertuples(
                    index=False
                )
            ]
            more = f", the {len(rows)} largest of {len(part):,}" * (len(part) > len(rows))
            title = f"{self._lead} by {by} (%), full → full{more}"
            tables.append(
                Table(title, [str(by), "queries", *map(metric_title, RANK_METRICS)], rows)
            )
        return tables

    def as_dict(self) -> dict[str, Any]:
        breakdown = json.loads(self.breakdown.to_json(orient="records", double_precision=15))
        return super().as_dict() | {"breakdown": breakdown, "notes": self.notes}


def breakdown_rows(
    tests: Mapping[str, LinkTest], measured: Mapping[str, Measured]
) -> Iterator[tuple[Any, ...]]:
    def row(by: str, group: str, ranks: np.ndarray, missed: int = 0) -> tuple[Any, ...]:
        return (
            by,
            group,
            ranks.size + missed,
            *(rank_metric(m, ranks, missed) for m in RANK_METRICS),
        )

    test, ranks = tests["test"], measured["test"].ranks
    if ranks is None:
        return
    arcs = test.graph.arcs
    if arcs is not None or test.graph.sides is not None:
        yield row("direction", "source → ?", ranks.values[:, 0], test.unknown)
        yield row("direction", "? → target", ranks.values[:, 1], test.unknown)
    if arcs is not None and arcs.relations is not None:
        for k in np.unique(test.links[:, 2]).tolist():
            yield row("relation", arcs.name_of(k), ranks.values[test.links[:, 2] == k])
    if len(tests) > 1:
        for part, own in measured.items():
            if own.ranks is not None:
                yield row("part", part, own.ranks.values, 2 * tests[part].unknown)


def notes_on(test: LinkTest, left_out: int, shortlists: Mapping[str, int]) -> list[str]:
    arcs, links, notes = test.graph.arcs, test.links, []
    if test.is_ranked:
        has_kinds = test.graph.sides is not None or (arcs is not None and bool(arcs.kinds.any()))
        notes.append(
            f"Each end of a test link is ranked among all nodes{' of its kind' * has_kinds}, less "
            "the other true links. A tie counts against it."
        )
    for size in sorted(set(shortlists.values())):
        models = listed([label for label, own in shortlists.items() if own == size])
        notes.append(
            f"As in a search, {models} scored the {size:,} likeliest candidates of each query, and "
            "an answer outside them counts as not found."
        )
    if test.unknown:
        fate = "count as not found" if test.is_ranked else "were left out"
        notes.append(
            "Test links that are self-loops, or name a node or relation that the graph lacks, "
            f"{fate}: {test.unknown:,}."
        )
    if left_out:
        notes.append(f"Test links that the graph has already were left out: {left_out:,}.")
    if arcs is None:
        return notes
    if left_out and arcs.is_symmetric.any():
        notes.append("With --symmetric none, a link whose reverse is known would be tested.")
    if test.is_ranked and (strays := int((~arcs.keep_to_kinds(links)).sum())):
        notes.append(
            "Test links between other kinds of node than their relation joins in the graph count "
            f"as not found: {strays:,}."
        )
    pairs = arcs.rows * [1, 1, 0]
    back = np.isin(
        link_keys(links[:, [1, 0, 2]] * [1, 1, 0]),
        link_keys(pairs[~arcs.is_symmetric[arcs.rows[:, 2]]]),
    )
    notes.append(
        f"Of the {counted(len(links), 'test link')} that were scored, "
        f"{back.sum():,} had their reverse in the graph"
        + ", in some relation" * (arcs.relations is not None)
        + (", which makes them easy." if back.any() else ".")
    )
    parts = {
        "the test": np.bincount(links[:, 2], minlength=arcs.num_relations),
        "the graph to train on": arcs.counts,
    }
    for part, counts in parts.items():
        if lacking := [printable(arcs.name_of(k)) for k in np.flatnonzero(counts == 0).tolist()]:
            notes.append(f"There is no link of {listed(lacking, 6)} in {part}.")
    return notes
