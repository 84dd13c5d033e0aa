"""The flow that writes the links which are likeliest to be active next."""

from pathlib import Path

from prefect import State, flow
from prefect.states import Completed

from oodlink.ops.runners.workers import named
from oodlink.ops.settings import Forecasting
from oodlink.ops.tracking.forecasts import forecast_record, tracked_forecast
from oodlink.prediction.result import DEFAULT_TITLE
from oodlink.utils.threads import thread_limit
from tasks.forecasting import forecast_links
from tasks.prediction_files import get_model, read_graph, write_links


@flow(name="forecast")
def forecast(settings: Forecasting) -> State[Path]:
    """Write a graph's likeliest links of the next window, and track its backtests in MLflow."""
    wanted = settings.predictions
    with thread_limit(settings.threads), tracked_forecast(settings) as tracker:
        read = named(read_graph, Path(settings.graph).name)(settings)
        predictor = named(get_model, settings.model)(settings)
        found = forecast_links(predictor, read, settings.read, settings.horizon, wanted)
        named(write_links, wanted.out.name)(
            found, wanted, DEFAULT_TITLE, read.lines(), read.doubts()
        )
        tracker.log(forecast_record(found, settings))
    return Completed(message=found.notes[-1], data=wanted.out)
