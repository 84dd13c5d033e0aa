"""`oodlink fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_input
from oodlink.cli.models import fit_aloud
from oodlink.cli.options import Device, GraphSource, Horizon, Sample, Sampler, Seed, SplitBy
from oodlink.io.readers.options import ReadOptions


@with_read_options
def fit(
    graph: GraphSource,
    out: Annotated[Path, Option(metavar="FOLDER", help="Save the model in this folder.")],
    model: Annotated[
        str, Option(metavar="NAME", help="The model to train: a name, or my_file.py:MyModel.")
    ] = "lookalike",
    sample: Sample = None,
    sampler: Sampler = "auto",
    split: SplitBy = "random",
    horizon: Horizon = None,
    seed: Seed = 0,
    device: Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Train a model on a graph, and save it. It can then score pairs in any graph."""
    from oodlink.models.saving import MODEL_FORMAT
    from oodlink.prediction.predictor import LinkPredictor
    from oodlink.utils.files import require_writable

    predictor = LinkPredictor(
        model,
        sample=sample,
        sampler=sampler,
        split=split,
        seed=seed,
        device=device or "auto",
        horizon=horizon,
    )
    MODEL_FORMAT.require_replaceable(out)
    require_writable(out.absolute().parent, "Choose another folder with --out.")
    fit_aloud(predictor, read_input(graph, reading))
    predictor.save(out)
    print(f"Saved the model in {out}")
