"""`oodlink serve`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.options import Device, GraphSource, Horizon, Missing, ModelReference, Search, Seed
from oodlink.cli.printing import notice
from oodlink.io.readers.options import ReadOptions

_STATE = "Keep the edges that are sent in this folder. Default: one for GRAPH under OODLINK_HOME."
_HOST = "The address to listen on. One that other machines can reach needs OODLINK_TOKEN."


@with_read_options
def serve(
    graph: GraphSource,
    model: ModelReference = "lookalike",
    horizon: Horizon = None,
    host: Annotated[str, Option(metavar="ADDRESS", help=_HOST)] = "127.0.0.1",
    port: Annotated[
        int, Option(metavar="P", min=0, max=65535, help="The port. 0 takes any free one.")
    ] = 8000,
    state: Annotated[Path | None, Option(metavar="DIR", help=_STATE)] = None,
    missing: Missing = 0.1,
    search: Search = "auto",
    seed: Seed = 0,
    device: Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Answer HTTP requests for links and scores, and take new edges, until Ctrl-C."""
    from oodlink.learning.calibration.odds import require_missing
    from oodlink.prediction.scope import SEARCHES
    from oodlink.servers.live import running, sources
    from oodlink.utils.errors import require_known

    require_missing(missing)
    require_known("search", search, SEARCHES)
    graphs = sources.GraphSource(graph, reading)
    models = sources.ModelSource(model, horizon, device or "auto", seed)
    folder = state or running.usual_state(graph)
    try:
        running.run_server(graphs, models, (host, port), folder, missing, search, _say)
    except KeyboardInterrupt:
        _say("Stopped.")


def _say(message: str) -> None:
    notice(f"{time.strftime('%Y-%m-%d %H:%M:%S')}  {message}")
