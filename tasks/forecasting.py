"""The task that makes a forecast, with its training and its backtests."""

from prefect import get_run_logger

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import Reading
from oodlink.ops.prediction_files import forecast_request
from oodlink.ops.runners.step import step
from oodlink.ops.settings import WantedAhead
from oodlink.prediction.forecasting.result import Forecast
from oodlink.prediction.predictor import LinkPredictor


@step
def forecast_links(
    predictor: LinkPredictor, read: Reading, options: ReadOptions, horizon: str, wanted: WantedAhead
) -> Forecast:
    request = forecast_request(
        read, options, wanted.out, horizon, None, wanted.links, **wanted.rows()
    )
    found = predictor.forecast(**request, backtests=wanted.backtests)
    get_run_logger().info(str(found))
    return found
