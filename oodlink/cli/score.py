"""`oodlink score`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_input
from oodlink.cli.models import chosen_predictor, fit_unless_saved
from oodlink.cli.options import (
    Device,
    GraphSource,
    ModelReference,
    Sample,
    Sampler,
    Seed,
    SplitBy,
)
from oodlink.cli.printing import notice, warn, working
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.wording import counted


@with_read_options
def score(
    graph: GraphSource,
    pairs: Annotated[
        str,
        Argument(
            metavar="PAIRS",
            help="A table of pairs of the graph's nodes, or of source, relation and target.",
        ),
    ],
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="Write to this csv, tsv, xlsx, parquet or jsonl file, or - for stdout.",
        ),
    ],
    model: ModelReference = "lookalike",
    sample: Sample = None,
    sampler: Sampler = "auto",
    split: SplitBy = "random",
    seed: Seed = 0,
    device: Device = None,
    pair_columns: Annotated[
        str | None, Option(metavar="A,B", help="The two endpoint columns of PAIRS.")
    ] = None,
    pair_header: Annotated[
        bool | None,
        Option(
            "--pair-header/--no-pair-header",
            help="Whether the first row of PAIRS names its columns.",
            show_default=False,
        ),
    ] = None,
    skip_unknown: Annotated[
        bool,
        Option(
            "--skip-unknown",
            help="Go on if some rows cannot be scored, and say why in a column `problem`.",
        ),
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score pairs of nodes, in the order given. Higher means likelier; it is no probability."""
    from oodlink.graph.links import are_known
    from oodlink.io.readers.list_files import read_list
    from oodlink.io.readers.pair_batches import read_batch
    from oodlink.io.writers import require_table_path, write_table
    from oodlink.ops.prediction_files import require_outputs
    from oodlink.prediction.batches import score_table
    from oodlink.prediction.scope import NodeIds

    require_table_path(out, may_be_network=False)
    require_outputs(out, None, graph, pairs, *reading.attribute_files)
    predictor = chosen_predictor(
        model, device, sample=sample, sampler=sampler, split=split, seed=seed
    )
    target = read_input(graph, reading)
    reader = partial(read_batch, skip_unknown=skip_unknown)
    batch = read_list(
        reader, pairs, target, reading, "pair", columns=pair_columns, header=pair_header
    )
    ids = batch.links
    if predictor.horizon is None and (linked := int(are_known(target, ids).sum())):
        warn(f"{linked:,} of the pairs are edges of the graph already, and their scores see that.")

    if target.arcs is not None and (strays := int((~target.arcs.keep_to_kinds(ids)).sum())):
        warn(
            f"{strays:,} of the rows join other kinds of node than their relation does in the "
            "graph, so their scores mean nothing. Check that the source comes first."
        )

    fit_unless_saved(predictor, target)
    with working(f"Scoring {len(ids):,} pairs"):
        scores = predictor.decision_function(NodeIds(ids), target)
    write_table(score_table(batch, scores, skip_unknown), out)
    if str(out) != "-":
        skipped = len(batch.rows) - len(ids)
        others = f", and {counted(skipped, 'row')} with a problem," * bool(skipped)
        notice(f"Wrote {counted(len(ids), 'score')}{others} to {out}")
