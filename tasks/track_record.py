"""Tasks that keep a published list, and check the earlier ones against the links that came."""

import base64
import re
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.ops.prediction_files import read_scope
from oodlink.ops.retraining.watch import Watch
from oodlink.ops.runners.retries import retried
from oodlink.ops.runners.step import step
from oodlink.ops.settings import Forecasting, Retraining, Wanted
from oodlink.ops.track_record.lists import Arrivals, Hits, PublishedList
from oodlink.ops.track_record.record import Origin, TrackRecord, hits_line
from oodlink.ops.tracking.runs import Record, Tracker
from oodlink.prediction.forecasting.result import Forecast
from oodlink.prediction.result import Prediction, scored_links
from oodlink.reports.tracked.charts import HITS_KEYS, hits_chart


@step
def keep_list(
    folder: Path,
    settings: Retraining | Forecasting,
    graph: Graph,
    found: Prediction,
    origin: Origin,
) -> None:
    """Also makes a simple rule's list for the same request, to compare with later."""
    wanted, published = settings.predictions, None
    assert wanted is not None
    if isinstance(found, Forecast):
        past, repeats = scored_links(found)[0], wanted.links == "any"
        scope = read_scope(past, settings.read, wanted.out, **wanted.rows(), repeats=repeats)
        published = PublishedList.of_forecast(found, scope, Windows.of(graph, settings.horizon))
    elif isinstance(wanted, Wanted):
        scope = wanted.scope_in(scored_links(found)[0], settings.read)
        published = PublishedList.of_missing_links(found, scope, wanted.missing)
    if published is not None:
        (record := TrackRecord.load(folder)).add(published, origin)
        record.save()


@retried
def check_earlier_lists(
    folder: Path, name: str, graph: Graph, horizon: str | None, tracker: Tracker, watch: Watch
) -> Hits | None:
    """Returns the hits of the lists that could be judged for the first time."""
    record, check = TrackRecord.load(folder), None
    if record.entries:
        check = record.check(Arrivals(graph if horizon is None else Windows.of(graph, horizon)))
    if check is not None:
        tracker.log(Record(metrics=dict(zip(HITS_KEYS, check.hits, strict=True))))
        get_run_logger().info(hits_line(check.hits))
        _show(record, name, hits_line(check.hits))
    # These are about lists that are out already. Holding back the next one would keep them in use.
    watch.warn([*record.faults, *(record.warnings() if check else [])], may_block=False)
    if record.entries or record.faults:
        record.save()
    return check and check.hits


def _show(record: TrackRecord, name: str, summary: str) -> None:
    chart = hits_chart(name, dict(record.checks))
    image = f"![{chart.caption}](data:image/png;base64,{base64.b64encode(chart.png).decode()})"
    key = "-".join(re.findall("[a-z0-9]+", f"{name.lower()} hits"))
    page = "\n\n".join([summary, image, chart.caption, record.table().markdown()])
    create_markdown_artifact(page, key, "Did the predictions come true?")
