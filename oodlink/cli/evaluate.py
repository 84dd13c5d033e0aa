"""`oodlink evaluate`."""

import json
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_input
from oodlink.cli.options import (
    AsJson,
    Device,
    GraphSource,
    Horizon,
    Sampler,
    Seed,
    comma_separated,
)
from oodlink.cli.printing import notice, print_tables, progress_bar, warn
from oodlink.io.readers.options import ReadOptions


@with_read_options
def evaluate(
    context: Context,
    graph: GraphSource,
    models: Annotated[
        str | None,
        Option(
            metavar="A,B", help="The models to compare. Default: lookalike and simple heuristics."
        ),
    ] = None,
    sample: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="Also train on this share of the nodes, from 0 to 1. Default: 0.1. With 1, "
            "models train only on the whole graph.",
        ),
    ] = None,
    sampler: Sampler = "auto",
    train_on: Annotated[
        str | None, Option(metavar="GRAPH", help="Another graph to train on, in place of a sample.")
    ] = None,
    train_columns: Annotated[
        str | None, Option(metavar="A,B", help="The two endpoint columns of the --train-on graph.")
    ] = None,
    split: Annotated[
        str,
        Option(
            metavar="random|time|nodes",
            help="Hide edges at random, the newest edges, or whole nodes.",
        ),
    ] = "random",
    horizon: Horizon = None,
    test: Annotated[
        str | None,
        Option(metavar="FILE", help="Test on these links, laid out as GRAPH is, and hide none."),
    ] = None,
    validation: Annotated[
        str | None, Option(metavar="FILE", help="The validation links that go with --test.")
    ] = None,
    negatives: Annotated[
        str,
        Option(
            metavar="KIND|FILE",
            help="The unlinked pairs to test on: uniform, degree, hard, or a file of pairs.",
        ),
    ] = "uniform",
    hidden_share: Annotated[
        float,
        Option(metavar="SHARE", help="Hide this share of the edges or nodes, and test on them."),
    ] = 0.1,
    metrics: Annotated[
        str | None, Option(metavar="A,B", help="The metrics to report, such as hits_at_20,mrr.")
    ] = None,
    runs: Annotated[
        int,
        Option(
            metavar="N",
            help="Repeat the evaluation N times, to get confidence intervals. With --test, the "
            "default is once.",
        ),
    ] = 5,
    seed: Seed = 0,
    device: Device = None,
    as_json: AsJson = False,
    track: Annotated[bool, Option("--track", help="Log the results to MLflow.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Evaluate models on hidden edges, trained on a sample and on the whole graph."""
    from oodlink.io.readers.given_links import read_given_links
    from oodlink.learning.evaluation import comparing
    from oodlink.learning.evaluation.entrants import MODELS, attribute_baselines, usual_models

    if train_on is None and train_columns is not None:
        warn("--train-columns has no effect without --train-on.")
    if track:
        from oodlink.ops.tracking.client import open_experiment
        from oodlink.ops.tracking.store import how_to_open

        # A store that cannot be reached should fail before the work, not after it.
        open_experiment("evaluate")
    chosen = MODELS if models is None else comma_separated(models) or []
    if test is not None and reading.has_relations and reading.symmetric is None:
        # A given split may hold a link in one part and its reverse in another.
        reading = replace(reading, symmetric=())
    if test is not None and (source := context.get_parameter_source("runs")):
        runs = 1 if source.name == "DEFAULT" else runs
    target = read_input(graph, reading)
    parts = {"test": test, "validation": validation}
    given = {name: read_given_links(file, target, reading) for name, file in parts.items() if file}
    for_training = replace(reading, columns=train_columns or reading.columns)  # type: ignore[arg-type]
    small = None if train_on is None else read_input(train_on, for_training)
    entrants = chosen if models is not None else usual_models(target, split)
    steps = 4 + len(attribute_baselines(target)) if horizon and models is None else len(entrants)
    with progress_bar(runs * steps) as announce:
        evaluation = comparing.evaluate(
            target,
            chosen,
            sample=sample,
            sampler=sampler,
            train_on=small,
            split=split,
            horizon=horizon,
            negatives=negatives,
            hidden_share=hidden_share,
            metrics=comma_separated(metrics),
            runs=runs,
            seed=seed,
            device=device or "auto",
            progress=announce,
            test=given.get("test"),
            validation=given.get("validation"),
        )
    if as_json:
        print(json.dumps(evaluation.as_dict(), indent=2))
    else:
        from oodlink.learning.statistics import spread_note

        print_tables(evaluation.tables())
        for paragraph in (spread_note(evaluation.results["run"].nunique()), evaluation.verdict):
            print(textwrap.fill(paragraph, 96, break_on_hyphens=False))
    if track:
        from oodlink.ops.tracking.evaluations import track_evaluation

        track_evaluation(evaluation, Path(graph).name)
        notice(f"MLflow: {how_to_open()}")
