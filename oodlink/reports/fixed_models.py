"""What the reports of `temporal`, `directed`, `typed`, `attributes` and `recommend` share."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from oodlink.experiments.fixed_models import FixedModels
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import Plan
from oodlink.learning.statistics import RESULT_COLUMNS, summarize
from oodlink.reports.report import Report


def report_of(
    experiment: FixedModels,
    plan: Plan,
    subject: str,
    results: Sequence[Result],
    on_dgl: Collection[str] = (),
) -> Report:
    """A report with its data and headlines, which still lacks its notes and tables."""
    rows = [(r.run, r.scenario, r.model, *value) for r in results for value in r.metrics.items()]
    summary = summarize(frame := pd.DataFrame(rows, columns=RESULT_COLUMNS))
    report = Report(experiment, plan, f"{experiment.name}: {subject}")
    report.backends = {m: {"dgl" if m in on_dgl else "numba"} for m in experiment.models}
    report.data = {"results": frame, "summary": summary}
    report.headlines = {
        f"mean/{r.model}/{r.scenario}/{r.metric}": r.mean for r in summary.itertuples()
    }
    return report


def variant_notes(experiment: FixedModels, variants: Mapping[str, str]) -> list[str]:
    """A paragraph on those of the models in `variants` that ran, if any did."""
    sentences = [f"{m} {what}." for m, what in variants.items() if m in experiment.models]
    return [" ".join(sentences)] if sentences else []
