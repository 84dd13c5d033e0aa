"""`oodlink retrain`, `oodlink promote` and `oodlink rollback`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from oodlink.cli.graph_options import with_read_options
from oodlink.cli.models import model_folder
from oodlink.cli.options import (
    Backtests,
    Degrees,
    Device,
    Exclude,
    ExcludeNodes,
    Horizon,
    Links,
    Missing,
    Nodes,
    PerNode,
    Queries,
    Relation,
    Report,
    Sampler,
    Seed,
    SelfCheck,
    Side,
    SkipUnknown,
    TargetKind,
    Top,
)
from oodlink.cli.printing import print_tables, warn, working
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.errors import InputError

if TYPE_CHECKING:
    from oodlink.ops.retraining.gate import Decision

_REFUSED = 3
_EDGES = "A graph file, a quoted glob whose files are joined, or a URL of a file or a database."
_NAME = "The model's name in MLflow's registry."
Metric = Annotated[
    str | None,
    Option(
        metavar="NAME", help="The metric that the gate compares by. Default: average_precision."
    ),
]
MinGain = Annotated[
    float | None,
    Option(
        metavar="G",
        help="Promote only if the candidate beats the champion by more than this. Default: 0.002.",
    ),
]


@with_read_options
def retrain(
    graph: Annotated[str, Argument(metavar="GRAPH", help=_EDGES)],
    name: Annotated[str, Option("--name", metavar="NAME", help=_NAME)],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the champion's predictions to this file.")
    ] = None,
    top: Top = None,
    per_node: PerNode = None,
    nodes: Nodes = None,
    side: Side = None,
    relation: Relation = None,
    queries: Queries = None,
    target_kind: TargetKind = None,
    skip_unknown: SkipUnknown = False,
    exclude: Exclude = None,
    exclude_nodes: ExcludeNodes = None,
    degrees: Degrees = False,
    report: Report = None,
    self_check: SelfCheck = True,
    missing: Missing = 0.1,
    horizon: Horizon = None,
    links: Links = "any",
    backtests: Backtests = 4,
    model: Annotated[
        str, Option(metavar="NAME", help="The built-in model to train.")
    ] = "lookalike",
    sample: Annotated[
        float, Option(metavar="SHARE", help="Train on this share of the nodes, from 0 to 1.")
    ] = 0.1,
    sampler: Sampler = "auto",
    max_shrink: Annotated[
        float,
        Option(
            metavar="SHARE", help="Stop if more than this share of a recent input's edges is gone."
        ),
    ] = 0.05,
    min_surviving: Annotated[
        float,
        Option(
            metavar="SHARE", help="Stop if less than this share of the last input's nodes is left."
        ),
    ] = 0.5,
    stale_after: Annotated[
        str,
        Option(
            metavar="TIME",
            help="Warn if the graph stays the same for this long, such as 36h or 3d, or never. "
            "auto goes by how often it has changed.",
        ),
    ] = "auto",
    block_on_warnings: Annotated[
        bool, Option("--block-on-warnings", help="Publish nothing if the run has warned.")
    ] = False,
    accept_input: Annotated[
        bool,
        Option(
            "--accept-input",
            help="Take this input although it fails a check or causes warnings, and compare later "
            "ones with it.",
        ),
    ] = False,
    metric: Metric = None,
    min_gain: MinGain = None,
    seed: Seed = 0,
    device: Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Train on the latest graph, promote the model if it is better, and predict. A Prefect flow."""
    from oodlink.ops.settings import Retraining
    from oodlink.servers.launch import run_retraining
    from oodlink.utils.settings import explained

    wanted = _given(
        out=out, top=top, per_node=per_node, nodes=nodes, exclude=exclude, report=report
    )
    wanted |= _given(relation=relation, queries=queries, target_kind=target_kind)
    wanted |= _given(side=side, exclude_nodes=exclude_nodes, degrees=degrees or None)
    if wanted and out is None:
        raise InputError("Name the file for the predictions with --out.")
    values = _given(graph=graph, read=reading, name=name, model=model, seed=seed, device=device)
    values |= {"sample": sample, "sampler": sampler, "max_shrink": max_shrink, "horizon": horizon}
    values |= {"min_surviving": min_surviving, "stale_after": stale_after}
    values |= {"block_on_warnings": block_on_warnings, "accept_input": accept_input}
    values["gate"] = _given(metric=metric, min_gain=min_gain)
    if wanted:
        defaulted = {"missing": missing, "self_check": self_check, "skip_unknown": skip_unknown}
        values["predictions"] = wanted | defaulted | {"links": links, "backtests": backtests}
    with explained():
        settings = Retraining.model_validate(values)
    settings.check()
    with working(f"Retraining {name}"):
        outcome = run_retraining(settings)
    _conclude(outcome.decision, outcome.lines(), outcome.warnings)


@with_read_options
def promote(
    name: Annotated[str, Argument(metavar="NAME", help=_NAME)],
    candidate: Annotated[
        str, Argument(metavar="CANDIDATE", help="A version's number, a saved folder or a URI.")
    ],
    graph: Annotated[str | None, Argument(metavar="[GRAPH]", help=_EDGES)] = None,
    force: Annotated[
        bool, Option("--force", help="Promote the candidate without testing it.")
    ] = False,
    metric: Metric = None,
    min_gain: MinGain = None,
    device: Device = None,
    *,
    reading: ReadOptions,
) -> None:
    """Make a model the champion, if it passes the gate on GRAPH."""
    from oodlink.io.readers.reading import read_source
    from oodlink.models.runtime import Runtime
    from oodlink.ops.registry.by_hand import promote_by_hand
    from oodlink.ops.settings import GateRules
    from oodlink.utils.settings import explained, require_name

    require_name(name)
    with explained():
        rules = None if force else GateRules(**_given(metric=metric, min_gain=min_gain))
    # As a version, it keeps its record of the pairs that it was trained on.
    candidate = candidate.removeprefix(f"models:/{name}/")
    is_version = candidate.isascii() and candidate.isdigit()
    if graph is None and not (force and is_version):
        need = "to test it on, or use --force" if is_version else "in which it is to be served"
        raise InputError(f"After the candidate, name the GRAPH {need}.")
    read = None if graph is None else read_source(graph, reading)
    model = candidate if is_version else model_folder(candidate)
    runtime = Runtime.choose(device or "auto")
    done = promote_by_hand(name, model, read.graph if read else None, reading, rules, runtime)

    if done.decision is None:
        verdict = f"Version {done.version} was promoted without the gate."
    else:
        verdict = done.decision.verdict(done.version)
    is_champion = done.decision is None or done.decision.promoted
    lines = [verdict, *["The next `retrain` writes its predictions."] * is_champion]
    _conclude(done.decision, lines, [*(read.doubts() if read else []), *done.warnings])


def rollback(name: Annotated[str, Argument(metavar="NAME", help=_NAME)]) -> None:
    """Go back to the champion before this one, and to the predictions that it last wrote."""
    from oodlink.ops.registry.by_hand import roll_back
    from oodlink.utils.settings import require_name

    require_name(name)
    left, returned, restored, stale, warnings = roll_back(name)
    print(f"The champion of {name} is version {returned} again, in place of version {left}.")
    for path in restored:
        print(f"Restored {path}")
    for warning in warnings:
        warn(warning)
    for path in stale:
        warn(
            f"{path} still holds the predictions of version {left}, since none of version "
            f"{returned} are kept for it. The next `retrain` replaces them."
        )


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _conclude(decision: "Decision | None", lines: list[str], warnings: list[str]) -> None:
    for warning in warnings:
        warn(warning)
    if decision is not None:
        print_tables([decision.table()])
    print("\n".join(lines))
    if decision is not None and not decision.promoted:
        raise Exit(_REFUSED)
