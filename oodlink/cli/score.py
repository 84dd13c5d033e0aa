"""`oodlink score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from oodlink.cli.fit import fit_aloud
from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_input, read_list, require_not_an_input
from oodlink.cli.options import Device, GraphSource, Sample, Sampler, Seed, SplitBy
from oodlink.cli.printing import notice, warn, working
from oodlink.errors import InputError
from oodlink.readers.options import ReadOptions

if TYPE_CHECKING:
    from oodlink.predictor import LinkPredictor


@with_read_options
def score(
    graph: GraphSource,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A table of pairs of the graph's nodes.")],
    out: Annotated[
        Path, Option(metavar="FILE", help="csv, tsv, xlsx, parquet, jsonl, or - for stdout.")
    ],
    model: Annotated[
        str, Option(metavar="M", help="A saved folder, or a name to fit on the spot.")
    ] = "lookalike",
    sample: Sample = None,
    sampler: Sampler = "auto",
    split: SplitBy = "random",
    seed: Seed = 0,
    device: Device = None,
    pair_columns: Annotated[
        str | None, Option(metavar="A,B", help="As --columns, for PAIRS.")
    ] = None,
    pair_header: Annotated[
        bool | None,
        Option(
            "--pair-header/--no-pair-header", help="As --header, for PAIRS.", show_default=False
        ),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Score pairs of nodes, in the order given. Higher means likelier; it is no probability."""
    from oodlink.models.base import require_memory
    from oodlink.models.registry import model_for_own_graph
    from oodlink.readers.pair_lists import read_pairs
    from oodlink.writers import require_table_path, write_table

    require_table_path(out)
    require_not_an_input(out, graph, pairs)
    predictor = _predictor(
        model, device or "auto", sample=sample, sampler=sampler, split=split, seed=seed
    )
    target = read_input(graph, reading)
    ids = read_list(
        read_pairs, pairs, target, reading, "pair", columns=pair_columns, header=pair_header
    )
    if linked := int(target.has_edges(ids).sum()):
        warn(f"{linked:,} of the pairs are edges of the graph already, and their scores see that.")

    # A heuristic's scores need no fit, so it also works on a graph too small for one.
    scorer = getattr(predictor, "model_", None) or model_for_own_graph(model)
    if scorer.is_trainable and not hasattr(predictor, "model_"):
        fit_aloud(predictor, target)
        scorer = predictor.model_
    require_memory(scorer, target, training=False)
    with working(f"Scoring {len(ids):,} pairs"):
        scores = scorer.score(target, ids)
    assert target.names is not None
    sources, targets = target.names[ids.T]
    write_table({"source": sources, "target": targets, "score": scores}, out)
    if str(out) != "-":
        notice(f"Wrote {len(ids):,} scores to {out}")


def _predictor(model: str, device: str, **fitting: Any) -> "LinkPredictor":
    from oodlink.models.registry import MODELS
    from oodlink.predictor import LinkPredictor
    from oodlink.storage.models import MODEL_FORMAT

    folder = Path(model)
    looks_like_a_path = folder.exists() or (
        "/" in model and ":" not in model and folder.suffix != ".py"
    )
    if not (folder / MODEL_FORMAT.manifest_name).exists() and (
        model in MODELS or not looks_like_a_path
    ):
        return LinkPredictor(model, device=device, **fitting)
    if fitting["sample"] is not None:
        raise InputError("--sample is for a model that is fitted on the spot, not a saved one.")
    predictor = LinkPredictor.load(folder, device=device)
    notice(f"Using the model saved in {folder.absolute()}")
    return predictor
