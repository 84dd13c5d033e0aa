"""`oodlink explain`."""

import json
from typing import Annotated

from typer import Argument, Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_input
from oodlink.cli.models import chosen_predictor, fit_unless_saved
from oodlink.cli.options import (
    AsJson,
    Device,
    GraphSource,
    Missing,
    ModelReference,
    Sample,
    Sampler,
    Seed,
)
from oodlink.io.readers.options import ReadOptions


@with_read_options
def explain(
    graph: GraphSource,
    first: Annotated[str, Argument(metavar="A", help="A node's id, or its readable name.")],
    second: Annotated[str, Argument(metavar="B", help="Another node's id or name.")],
    third: Annotated[
        str | None,
        Argument(metavar="[C]", help="With three names, they are source, relation and target."),
    ] = None,
    relation: Annotated[
        str | None,
        Option(metavar="NAME", help="The link's relation. Default: the likeliest missing one."),
    ] = None,
    missing: Missing = 0.1,
    model: ModelReference = "lookalike",
    sample: Sample = None,
    sampler: Sampler = "auto",
    seed: Seed = 0,
    device: Device = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Give the probability of one link, as predict does, and all the evidence for it."""
    from oodlink.data.counts import require_unlinked_pairs
    from oodlink.io.readers.link_lists import relation_named
    from oodlink.io.readers.pair_lists import find_pair
    from oodlink.learning.calibration.odds import require_missing

    require_missing(missing)
    target = read_input(graph, reading)
    if third is not None:
        relation, second = second, third
    find_pair(target, first, second)
    if relation is not None:
        relation_named(target, relation)
    require_unlinked_pairs(target)

    predictor = chosen_predictor(model, device, sample=sample, sampler=sampler, seed=seed)
    fit_unless_saved(predictor, target)
    found = predictor.explain(first, second, target, missing=missing, relation=relation)
    print(json.dumps(found.as_dict(), indent=2, ensure_ascii=False) if as_json else found)
