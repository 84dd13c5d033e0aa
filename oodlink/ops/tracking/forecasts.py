"""Logging a scheduled forecast to MLflow: a run for each, with its backtests as curves."""

import time
from contextlib import AbstractContextManager
from pathlib import Path

from oodlink.ops.settings import Forecasting, WantedAhead
from oodlink.ops.tracking.runs import Record, Tracker, tracking
from oodlink.prediction.forecasting.result import Forecast


def tracked_forecast(settings: Forecasting) -> AbstractContextManager[Tracker]:
    name = f"{settings.predictions.out.name} {time.strftime('%Y-%m-%d %H:%M:%S')}"
    return tracking("forecast", name, key=f"forecast-{time.time_ns()}")


def forecast_record(found: Forecast, settings: Forecasting) -> Record:
    wanted: WantedAhead = settings.predictions
    summary, (low, high) = found.as_dict(), found.expected_hits_interval
    params = settings.model_dump(include={"horizon", "model", "seed"})
    params |= wanted.model_dump(include={"top", "per_node", "links"}, exclude_none=True)
    params |= {"graph": Path(settings.graph).name, "as_of": summary["as_of"]}
    params["out"] = wanted.out
    curves = {
        f"backtest/{method}/{column}": dict(enumerate(rows[column]))
        for method, rows in found.backtests.groupby("method")
        for column in ("hits", "repeat_hits", "new_hits")
    }
    return Record(
        params,
        {"expected_hits": found.expected_hits, "interval/low": low, "interval/high": high},
        curves,
        {"mlflow.note.content": str(found)},
        [path for path in (wanted.out, wanted.report) if path],
    )
