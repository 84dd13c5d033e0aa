"""Logging what `oodlink evaluate` found to MLflow, in the same shape as an experiment's runs."""

from oodlink.learning.evaluation.result import Evaluation
from oodlink.ops.cache import fingerprint
from oodlink.ops.tracking.runs import Record, tracking


def track_evaluation(evaluation: Evaluation, graph_name: str) -> None:
    found = evaluation.as_dict()
    key, settings = fingerprint(found), found["settings"] | {"graph": graph_name}
    lead = evaluation.summary[evaluation.summary["metric"] == evaluation.metric]
    means = {f"mean/{row.model}/{row.scenario}/{row.metric}": row.mean for row in lead.itertuples()}
    with tracking("evaluate", f"{graph_name} ({key[:6]})", key) as tracker:
        tracker.log(Record(settings, means, tags={"mlflow.note.content": evaluation.verdict}))
        by_child = evaluation.results.groupby(["model", "run"], sort=False)
        for place, ((model, run), rows) in enumerate(by_child):
            metrics = {f"{row.scenario}/{row.metric}": row.value for row in rows.itertuples()}
            record = Record(settings | {"model": model, "run": run}, metrics)
            tracker.log_child(f"{model} run {run}", str(place), record)
