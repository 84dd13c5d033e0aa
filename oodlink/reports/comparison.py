"""The report of a link prediction experiment."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Any

import pandas as pd

from oodlink.experiments.outcomes import Outcome
from oodlink.experiments.planning import Plan
from oodlink.experiments.settings import LinkExperiment, SizeCurve
from oodlink.io.writers.text_table import Table
from oodlink.learning.evaluation.split_sizes import sizes_table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import (
    RESULT_COLUMNS,
    Estimate,
    paired_differences,
    spread_note,
    summarize,
)
from oodlink.reports.published import Published, published_figures
from oodlink.reports.report import Report
from oodlink.reports.run_charts import runs_chart, size_chart
from oodlink.reports.training_faults import training_faults

# A run with an MCC under this has fallen to chance.
COLLAPSED_BELOW = 0.15
_COLLAPSE_NOTE = f"A run has collapsed if its MCC is under {100 * COLLAPSED_BELOW:.0f} %."
_HEADLINE_METRICS = 3


def comparison_report(
    experiment: LinkExperiment, plan: Plan, outcomes: Sequence[Outcome]
) -> Report:
    results = pd.DataFrame(_result_rows(outcomes), columns=RESULT_COLUMNS)
    published = published_figures(experiment)
    metrics, families = experiment.metrics, experiment.families
    runs = f"{experiment.runs} runs" if experiment.runs > 1 else "1 run"
    report = Report(experiment, plan, f"{experiment.name}: {len(families)} models, {runs}")
    report.notes = list(_notes(experiment, published))
    report.warnings = list(training_faults(outcomes))
    for outcome in outcomes:
        used = report.backends.setdefault(outcome.candidates[0].label, set())
        used.add(outcome.histories[outcome.chosen]["backend"])
    summary = summarize(results)
    report.data = {
        "results": results,
        "summary": summary,
        "differences": paired_differences(results),
        "training": pd.DataFrame(_training_rows(experiment, outcomes)),
    }
    first = summary[summary["metric"].isin(metrics[:_HEADLINE_METRICS])]
    report.headlines = {
        f"mean/{r.model}/{r.scenario}/{r.metric}": r.mean for r in first.itertuples()
    }

    if isinstance(experiment, SizeCurve):
        scales = sorted(set(experiment.scales))
        charts = (size_chart(results, m, families, scales) for m in (metrics[0], "isomorphic_gap"))
        report.charts, headline = [chart for chart in charts if chart], metrics[:1]
    else:
        report.charts = [runs_chart(results, m, families, published) for m in metrics[:2]]
        headline = metrics[:_HEADLINE_METRICS]

    for metric in dict.fromkeys([*metrics, *results["metric"]]):
        for dataset, part in _by_dataset(results[results["metric"] == metric]):
            title = f"{metric_title(metric)} (%){dataset and f' on {dataset}'}, {runs}"
            report.tables.append(_metric_table(title, part, published))
            if metric in headline:
                report.headline_tables.append(_metric_table(title, part, {}))
            if metric == metrics[0]:
                report.differences.append(_difference_table(f"Paired differences in {title}", part))
    sizes = {outcome.dataset: outcome.sizes for outcome in outcomes if outcome.run == 0}
    report.tables.append(sizes_table("Edges and pairs in the first run", sizes))
    return report


def _result_rows(outcomes: Sequence[Outcome]) -> Iterator[tuple[Any, ...]]:
    for outcome in outcomes:
        prefix, model = outcome.dataset and f"{outcome.dataset}/", outcome.candidates[0].label
        for scenario, values in outcome.metrics.items():
            for metric, value in values.items():
                yield outcome.run, prefix + scenario, model, metric, value


def _training_rows(
    experiment: LinkExperiment, outcomes: Sequence[Outcome]
) -> Iterator[dict[str, Any]]:
    for run, dataset, candidates, histories, chosen, *_ in outcomes:
        for place, (candidate, history) in enumerate(zip(candidates, histories, strict=True)):
            searched = experiment.grid.get(candidate.label, {})
            yield (
                {"run": run}
                | ({"graphon": dataset} if dataset else {})
                | {"model": candidate.label, "chosen": place == chosen}
                | {"configuration": json.dumps({key: candidate.setting(key) for key in searched})}
                | {key: value for key, value in history.items() if key != "curve"}
            )


def _by_dataset(results: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    parts = results["scenario"].str.rpartition("/")
    yield from results.assign(scenario=parts[2]).groupby(parts[0], sort=False)


def _metric_table(title: str, results: pd.DataFrame, published: Published) -> Table:
    metric, scenarios = results["metric"].iloc[0], results["scenario"].unique()
    values = {key: part["value"] for key, part in results.groupby(["model", "scenario"])}
    models = results["model"].unique()
    columns, notes = [("model", list(models))], [_interval_note(results)]

    def cell(model: str, scenario: str) -> str:
        text = Estimate.of(values[model, scenario]).text()
        figure = published.get((scenario, model, metric))
        return text if figure is None else f"{text} ({figure:.1f})"

    columns += [(scenario, [cell(model, scenario) for model in models]) for scenario in scenarios]
    if cited := [scenario for scenario, _, name in published if name == metric]:
        notes.append(_source_note(cited))
    if metric == "mcc":
        hardest = "ood" if "ood" in scenarios else scenarios[-1]
        fell = [values[model, hardest] < COLLAPSED_BELOW for model in models]
        columns.append(
            (f"collapsed ({hardest})", [f"{runs.sum()} of {len(runs)}" for runs in fell])
        )
        notes.append(_COLLAPSE_NOTE)
    header, cells = zip(*columns, strict=True)
    return Table(title, header, list(zip(*cells, strict=True)), " ".join(notes))


def _difference_table(title: str, results: pd.DataFrame) -> Table:
    scenarios = results["scenario"].unique()
    values = {key: part["value"].to_numpy() for key, part in results.groupby(["model", "scenario"])}
    rows = [
        [
            f"{model} - {other}",
            *(Estimate.of(values[model, s] - values[other, s]).text(sign="+") for s in scenarios),
        ]
        for model, other in combinations(results["model"].unique(), 2)
    ]
    note = f"The first model minus the second, run by run. {_interval_note(results)}"
    return Table(title, ["models", *scenarios], rows, note)


def _interval_note(results: pd.DataFrame) -> str:
    return spread_note(results["run"].nunique())


def _source_note(scenarios: Collection[str]) -> str:
    return (
        "Published means, in round brackets, are from Zhou, Kutyniok and Ribeiro (NeurIPS 2022)."
        + " Those for the official test set are from the OGB leaderboard."
        * ("official" in scenarios)
    )


def _notes(experiment: LinkExperiment, published: Published) -> Iterator[str]:
    yield from dict.fromkeys(data.description() for data in experiment.datasets().values())
    yield f"In each run, all models see the same graphs and pairs. {_COLLAPSE_NOTE}"
    if published:
        yield _source_note([scenario for scenario, _, _ in published])
