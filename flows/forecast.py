"""The flow that writes the links which are likeliest to be active next."""

from pathlib import Path

from prefect import State, flow, get_run_logger
from prefect.states import Completed

from oodlink.ops.retraining.watch import watching
from oodlink.ops.retraining.workspace import exclusive_output
from oodlink.ops.runners.workers import named
from oodlink.ops.settings import Forecasting
from oodlink.ops.track_record.record import Origin, hits_line
from oodlink.ops.tracking.forecasts import forecast_record, tracked_forecast
from oodlink.prediction.result import DEFAULT_TITLE
from oodlink.utils.threads import thread_limit
from tasks.forecasting import forecast_links
from tasks.job_inputs import read_graph
from tasks.prediction_files import get_model, write_links
from tasks.track_record import check_earlier_lists, keep_list


@flow(name="forecast")
def forecast(settings: Forecasting) -> State[Path]:
    """Write a graph's likeliest links of the next window, and track its backtests in MLflow."""
    wanted = settings.predictions
    settings.check()
    with (
        exclusive_output(settings.graph, wanted.out) as workspace,
        thread_limit(settings.threads),
        watching(settings, workspace.folder, get_run_logger().warning) as watch,
        tracked_forecast(settings) as tracker,
    ):
        read = named(read_graph, Path(settings.graph).name)(settings, watch)
        predictor = named(get_model, settings.model)(settings)
        found = forecast_links(predictor, read, settings.read, settings.horizon, wanted)
        watch.check_signal(found)
        watch.stop_if_warned()
        named(write_links, wanted.out.name)(
            found, wanted, DEFAULT_TITLE, read.lines(), read.doubts()
        )
        watch.remember()
        tracker.log(forecast_record(found, settings))
        folder, graph = workspace.folder, read.graph
        hits = check_earlier_lists(folder, wanted.out.stem, graph, settings.horizon, tracker, watch)
        keep_list(folder, settings, graph, found, Origin(str(watch.history.graph)))
    message = f"{found.notes[-1]} {hits_line(hits)}" if hits else found.notes[-1]
    return Completed(message=message, data=wanted.out)
