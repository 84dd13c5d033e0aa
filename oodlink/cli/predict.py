"""`oodlink predict`."""

import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Option

from oodlink.cli.experiment import Artifacts, Dask
from oodlink.cli.graph_options import with_read_options
from oodlink.cli.inputs import read_aloud
from oodlink.cli.models import chosen_predictor, fit_unless_saved
from oodlink.cli.options import (
    Degrees,
    Device,
    Exclude,
    ExcludeNodes,
    GraphSource,
    Missing,
    ModelReference,
    Nodes,
    PerNode,
    Queries,
    Relation,
    Report,
    Sample,
    Sampler,
    Search,
    Seed,
    SelfCheck,
    Side,
    SkipUnknown,
    TableOut,
    TargetKind,
    Top,
)
from oodlink.cli.printing import notice, warn
from oodlink.io.readers.options import ReadOptions
from oodlink.utils.errors import InputError
from oodlink.utils.progress import aloud

if TYPE_CHECKING:
    from oodlink.prediction.result import Prediction

_PREVIEW_ROWS, _WIDEST = 3, 100


@with_read_options
def predict(
    graph: GraphSource,
    out: TableOut,
    top: Top = None,
    per_node: PerNode = None,
    nodes: Nodes = None,
    side: Side = None,
    relation: Relation = None,
    queries: Queries = None,
    skip_unknown: SkipUnknown = False,
    exclude: Exclude = None,
    exclude_columns: Annotated[
        str | None, Option(metavar="A,B", help="The two endpoint columns of the --exclude file.")
    ] = None,
    exclude_nodes: ExcludeNodes = None,
    target_kind: TargetKind = None,
    report: Report = None,
    degrees: Degrees = False,
    missing: Missing = 0.1,
    model: ModelReference = "lookalike",
    search: Search = "auto",
    self_check: SelfCheck = True,
    sample: Sample = None,
    sampler: Sampler = "auto",
    seed: Seed = 0,
    device: Device = None,
    dask: Dask = None,
    artifacts: Artifacts = None,
    *,
    reading: ReadOptions,
) -> None:
    """List the likeliest missing links, with probabilities and reasons."""
    from oodlink.learning.calibration.odds import require_missing
    from oodlink.ops.prediction_files import read_scope, report_title, require_outputs
    from oodlink.ops.runners.cluster import choose_cluster
    from oodlink.prediction.request import require_query_request
    from oodlink.prediction.scope import requested_rows

    require_query_request(queries, per_node, top, nodes, relation, side)
    requested_rows(top, per_node, search)
    require_missing(missing)
    if exclude is None and exclude_columns is not None:
        raise InputError("--exclude-columns needs a table to read: give --exclude FILE too.")
    require_outputs(
        out, report, graph, nodes, exclude, queries, exclude_nodes, *reading.attribute_files
    )

    if (cluster := choose_cluster(dask, artifacts)) is not None:
        from oodlink.servers.launch import cluster_machines

        # A fault of the cluster should not wait until the model is fitted.
        notice(f"Workers at {cluster.address}: {len(cluster_machines('cpu', 'torch'))}.")

    read = read_aloud(graph, reading)
    if read.report.under_min_weight and exclude is None:
        warn(_about_weak_rows(reading))
    scope = read_scope(
        read.graph,
        reading,
        out,
        top=top,
        per_node=per_node,
        search=search,
        nodes=nodes,
        side=side,
        skip_unknown=skip_unknown,
        exclude=exclude,
        exclude_columns=exclude_columns,
        relation=relation,
        queries=queries,
        target_kind=target_kind,
        exclude_nodes=exclude_nodes,
    )

    predictor = chosen_predictor(model, device, sample=sample, sampler=sampler, seed=seed)
    fit_unless_saved(predictor, read.graph)
    if cluster is None:
        request = scope.as_arguments()
        found = predictor.predict_links(**request, missing=missing, self_check=self_check)
    else:
        from oodlink.servers.launch import run_prediction

        found = run_prediction(predictor, scope, missing, self_check, out)
    write_aloud(found, out, degrees=degrees)
    if report is not None:
        found.write_report(report, report_title(graph), read.lines(), read.doubts())
        notice(f"Wrote the report to {report}")


def write_aloud(
    found: "Prediction", out: Path, quietly: bool = False, degrees: bool = False
) -> None:
    """Write the rows, and print the first with the notes. `quietly` leaves stdout alone."""
    with aloud("Writing", len(found)) as advance:
        found.write(out, advance, degrees=degrees)
    to_stdout = str(out) == "-"
    if not (to_stdout or quietly):
        _preview(found)
    _print_notes(found, sys.stderr if to_stdout or quietly else sys.stdout)
    if not found.has_signal:
        warn("No signal: these rows are no better than chance.")
    if not to_stdout:
        notice(f"Wrote {len(found):,} link{'s' * (len(found) != 1)} to {out}")


def _about_weak_rows(reading: ReadOptions) -> str:
    columns = f", with --exclude-columns {','.join(reading.columns)}" if reading.columns else ""
    return (
        "Rows under --min-weight count as unlinked, so the likeliest links may be in your file "
        f"already. If it is a list of edges, give the same file to --exclude{columns}."
    )


def _preview(found: "Prediction") -> None:
    from oodlink.graph.labels import printable
    from oodlink.utils.wording import probability_text

    for link, row in zip(
        found._lines(_PREVIEW_ROWS), found.head(_PREVIEW_ROWS).itertuples(), strict=True
    ):
        stated = probability_text(row.probability)
        print(f"{stated}  {link}")
        print(_wrapped(printable(row.reason), " " * (len(stated) + 2)))
    print("…\n" if len(found) > _PREVIEW_ROWS else "")


def _print_notes(found: "Prediction", stream: TextIO) -> None:
    print("\n\n".join(map(_wrapped, str(found).split("\n\n"))), file=stream, flush=True)


def _wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    # A number stays with its percent sign.
    lines = textwrap.wrap(
        text.replace(" %", "\0%"),
        width,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ")
