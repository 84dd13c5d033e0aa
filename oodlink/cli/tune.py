"""`oodlink tune`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_input
from oodlink.cli.options import AsJson, Device, GraphSource, Sampler, Seed, SplitBy
from oodlink.cli.printing import print_tables
from oodlink.io.readers.options import ReadOptions

_VARY = (
    "Try this range or list, such as layers=1..4 or width=16,32. Repeat it for more settings. "
    "Default: the model's options and the learning rate."
)
_SAMPLE = "Train on this share of the nodes, and choose by the score on all of them."


@with_read_options
def tune(
    graph: GraphSource,
    trials: Annotated[int, Option(metavar="N", help="Try N settings, the defaults first.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="Save the best model in this folder.")],
    model: Annotated[
        str, Option(metavar="NAME", help="The model to tune: a name, or my_file.py:MyModel.")
    ] = "lookalike",
    vary: Annotated[list[str] | None, Option(metavar="KEY=VALUES", help=_VARY)] = None,
    metric: Annotated[
        str, Option(metavar="NAME", help="What to choose by, such as hits_at_50 or mrr.")
    ] = "average_precision",
    sample: Annotated[float | None, Option(metavar="SHARE", help=_SAMPLE)] = None,
    sampler: Sampler = "auto",
    split: SplitBy = "random",
    seed: Seed = 0,
    device: Device = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Search for a model's best settings, as a Prefect flow with its trials in MLflow."""
    from oodlink.ops.settings import TuningInto
    from oodlink.ops.tracking.store import how_to_open
    from oodlink.ops.tuning_job import TuningJob
    from oodlink.servers.launch import run_tuning
    from oodlink.tuning.result import lines_of, table_of
    from oodlink.utils.settings import explained

    values = {"graph": graph, "trials": trials, "out": out, "model": model, "vary": vary or []}
    values |= {"metric": metric, "sample": sample, "sampler": sampler, "split": split}
    with explained():
        settings = TuningInto.model_validate(values | {"seed": seed, "device": device or "auto"})
    found = run_tuning(TuningJob.checked(settings), read_input(graph, reading))
    if as_json:
        print(json.dumps(found.as_dict(), indent=2))
        return
    print_tables([table_of(found)])
    print(*lines_of(found), f"Model:  {out}", f"MLflow: {how_to_open()}", sep="\n")
