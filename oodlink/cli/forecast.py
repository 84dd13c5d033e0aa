"""`oodlink forecast`."""

import json
from typing import Annotated

from typer import Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_aloud
from oodlink.cli.models import chosen_predictor
from oodlink.cli.options import (
    AsJson,
    Backtests,
    Device,
    Exclude,
    GraphSource,
    Links,
    ModelReference,
    Nodes,
    PerNode,
    Report,
    Search,
    Seed,
    Side,
    SkipUnknown,
    TableOut,
    Top,
)
from oodlink.cli.predict import write_aloud
from oodlink.cli.printing import notice
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.errors import InputError


@with_read_options
def forecast(
    graph: GraphSource,
    horizon: Annotated[
        str,
        Option(
            metavar="DURATION",
            help="How far ahead to look, such as 12h, 7d or 1mo, or a number if times are numbers.",
        ),
    ],
    out: TableOut,
    top: Top = None,
    per_node: PerNode = None,
    links: Links = "any",
    as_of: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help="Forecast from this time, and use no later event. Default: the last event's time.",
        ),
    ] = None,
    backtests: Backtests = 4,
    nodes: Nodes = None,
    side: Side = None,
    skip_unknown: SkipUnknown = False,
    exclude: Exclude = None,
    report: Report = None,
    as_json: AsJson = False,
    model: ModelReference = "lookalike",
    search: Search = "auto",
    seed: Seed = 0,
    device: Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """List the links that are likeliest to be active next, with probabilities and backtests."""
    from oodlink.data.horizons import horizon_text
    from oodlink.ops.prediction_files import forecast_request, require_outputs
    from oodlink.prediction.forecasting.forecast import require_request
    from oodlink.prediction.scope import requested_rows

    requested_rows(top, per_node, search)
    require_request(links, backtests)
    horizon_text(horizon)
    if as_json and str(out) == "-":
        raise InputError("--json and --out - would both write to stdout. Name a file for the rows.")
    require_outputs(out, report, graph, nodes, exclude, *reading.attribute_files)

    read = read_aloud(graph, reading)
    rows = {"top": top, "per_node": per_node, "search": search, "skip_unknown": skip_unknown}
    request = forecast_request(
        read, reading, out, horizon, as_of, links, nodes=nodes, side=side, exclude=exclude, **rows
    )
    found = chosen_predictor(model, device, seed=seed).forecast(**request, backtests=backtests)
    write_aloud(found, out, quietly=as_json)
    if report is not None:
        # How the file was read tells of all its events, also those after --as-of.
        cleaning, doubts = (read.lines(), read.doubts()) if as_of is None else ([], [])
        found.write_report(report, cleaning=cleaning, warnings=doubts)
        notice(f"Wrote the report to {report}")
    if as_json:
        print(json.dumps(found.as_dict(), indent=2, ensure_ascii=False))
