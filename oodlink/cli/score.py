"""`oodlink score`."""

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
    TableOut,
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
    out: TableOut,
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
    *,
    reading: ReadOptions,
) -> None:
    """Score pairs of nodes, in the order given. Higher means likelier; it is no probability."""
    import numpy as np

    from oodlink.graph.links import are_known
    from oodlink.io.readers.list_files import read_list
    from oodlink.io.readers.pair_lists import read_pairs
    from oodlink.io.writers import write_table
    from oodlink.ops.prediction_files import require_outputs
    from oodlink.prediction.scope import NodeIds

    require_outputs(out, None, graph, pairs)
    predictor = chosen_predictor(
        model, device, sample=sample, sampler=sampler, split=split, seed=seed
    )
    target = read_input(graph, reading)
    ids = read_list(
        read_pairs, pairs, target, reading, "pair", columns=pair_columns, header=pair_header
    )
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
    assert target.names is not None
    columns = {
        "source": target.names[ids[:, 0]],
        "target": target.names[ids[:, 1]],
        "score": scores,
    }
    if target.arcs is not None and target.arcs.relations is not None:
        relations = np.array(target.arcs.relations, object)[ids[:, 2]]
        columns = {"source": columns["source"], "relation": relations} | columns
    write_table(columns, out)
    if str(out) != "-":
        notice(f"Wrote {counted(len(ids), 'score')} to {out}")
