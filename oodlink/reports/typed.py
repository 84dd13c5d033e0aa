"""The report of the experiments `directed` and `typed`."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

import pandas as pd

from oodlink.experiments.loading import load_experiment
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import Plan
from oodlink.experiments.typed.measuring import AT_HOME
from oodlink.experiments.typed.settings import Typed
from oodlink.io.readers.cells import listed
from oodlink.io.writers.text_table import Table
from oodlink.learning.link_tests import ABOVE_REVERSE, SIGN_AUC
from oodlink.learning.statistics import Estimate
from oodlink.reports.fixed_models import report_of, variant_notes
from oodlink.reports.report import Report

_TITLES = {
    "mrr": "Filtered MRR (%)",
    "hits_at_100": "Hits@100 (%) against the split's negatives",
    ABOVE_REVERSE: "Hidden links that outscore their reverse (%)",
    SIGN_AUC: "AUC of the sign (%)",
    AT_HOME: "Filtered MRR (%) on the training graph's own test links",
    "hits_at_1": "Filtered Hits@1 (%)",
    "hits_at_3": "Filtered Hits@3 (%)",
    "hits_at_10": "Filtered Hits@10 (%)",
}
_NOT_IN_THE_TERMINAL = 3
_VARIANTS = {
    "lookalike-elsewhere": "is trained on the other families' graphs alone",
    "lookalike-sample": "is trained on a sample of the nodes",
    "lookalike-undirected": "sees neither direction nor relations",
    "pretrained": "is trained on generated graphs alone",
    "rgcn": "has a vector for each node, and is trained for 400 steps without any tuning",
}


def typed_report(experiment: Typed, plan: Plan, results: Sequence[Result]) -> Report:
    report = report_of(experiment, plan, "the ranks of hidden links", results, on_dgl=["rgcn"])
    report.notes = [
        "Both ends of every test link are ranked, less the other true links, and a tie counts "
        "against the link. So does a node that the graph lacks. On a large graph, lookalike, "
        "pretrained and best-rule score a search's shortlist, and an answer outside it is not "
        "found.",
        *variant_notes(experiment, _VARIANTS),
        "Published figures are quoted at second hand, and were not run again.",
    ]
    frame = report.data["results"]
    tables = {m: _table(experiment, frame, m) for m in _TITLES if m in set(frame["metric"])}
    report.tables = list(tables.values())
    report.headline_tables = [
        tables[m] for m in list(_TITLES)[:-_NOT_IN_THE_TERMINAL] if m in tables
    ]
    return report


def _table(experiment: Typed, frame: pd.DataFrame, metric: str) -> Table:
    """A row for each graph, and one for the mean of those that have a family."""
    own = frame[frame["metric"] == metric]
    graphs = list(own["scenario"].unique())
    models = [model for model in experiment.models if model in set(own["model"])]
    groups = {graph: [graph] for graph in graphs}
    if len(related := [graph for graph in graphs if experiment.graphs[graph].family]) > 1:
        families = dict.fromkeys(str(experiment.graphs[graph].family) for graph in related)
        groups[f"mean of {listed(list(families))}"] = related
    rows = []
    for label, members in groups.items():
        by_run = own[own["scenario"].isin(members)].groupby(["model", "run"])["value"].mean()
        cells = [Estimate.of(by_run[model]).text() if model in by_run else "" for model in models]
        rows.append([label, *cells, _published(experiment, members, metric)])
    header = ["graph", *(model.replace("lookalike-", "…-") for model in models), "published"]
    width = len(header) - (not any(row[-1] for row in rows))
    return Table(_TITLES[metric], header[:width], [row[:width] for row in rows])


def _published(experiment: Typed, graphs: list[str], metric: str) -> str:
    """For the preset's own graphs alone. A published mean needs all of the graphs behind it."""
    preset = load_experiment(experiment.experiment)
    assert isinstance(preset, Typed)
    if any(preset.graphs.get(graph) != experiment.graphs[graph] for graph in graphs):
        return ""
    figures = tomllib.loads(files(__package__).joinpath("published_typed.toml").read_text("utf-8"))
    is_all = graphs == [name for name, graph in preset.graphs.items() if graph.family]
    key = f"{experiment.experiment}-mean" if is_all else graphs[0] * (len(graphs) == 1)
    return figures.get(metric, {}).get(key, "")
