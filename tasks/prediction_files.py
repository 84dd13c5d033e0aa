"""Tasks that read what a prediction is asked about, and write and show its rows."""

import re
from collections.abc import Sequence
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact

from oodlink.errors import InputError
from oodlink.files import require_writable
from oodlink.graph import Graph
from oodlink.models.registry import MODELS, model_for_own_graph
from oodlink.operations.settings import Predicting, Wanted
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.predictor import LinkPredictor
from oodlink.readers.file_sets import matching_files, read_files
from oodlink.readers.node_lists import read_nodes
from oodlink.readers.pair_lists import read_exclusions
from oodlink.readers.reading import Reading
from oodlink.reports.predicted_links import Prediction
from oodlink.runtime import Runtime
from oodlink.storage.models import MODEL_FORMAT
from oodlink.writers import require_table_path
from tasks.step import step

_SHOWN_ROWS = 20


def require_outputs(wanted: Wanted, graph_files: Sequence[str] = ()) -> None:
    """Refuse places that cannot be written, before any work is done for them."""
    require_table_path(wanted.out)
    if (report := wanted.report) is not None:
        if report.suffix.lower() not in (".html", ".htm") or report.is_dir():
            raise InputError(f"report needs the name of a page, such as links.html, not {report}.")
        require_writable(report.absolute().parent, "Choose another place for the report.")
    inputs = {
        Path(f).expanduser().resolve() for f in (*graph_files, wanted.nodes, wanted.exclude) if f
    }
    for output in filter(None, (wanted.out, report)):
        if output.resolve() in inputs:
            raise InputError(f"Writing {output} would replace an input. Choose another name.")


def scope_of(graph: Graph, wanted: Wanted) -> Scope:
    scope = Scope(
        graph,
        requested_rows(wanted.top, wanted.per_node, wanted.search),
        per_node=wanted.top is None,
        nodes=None if wanted.nodes is None else read_nodes(wanted.nodes, graph),
        excluded=None if wanted.exclude is None else read_exclusions(wanted.exclude, graph),
        search=wanted.search,
    )
    scope.require_open_pairs()
    require_table_path(wanted.out, scope.rows)
    return scope


@step
def read_graph(settings: Predicting) -> Reading:
    files = matching_files(settings.graph)
    require_outputs(settings.predictions, files)
    read, log = read_files(files, settings.read), get_run_logger()
    log.info(" ".join(described(read.graph, read.report.lines())))
    for warning in read.report.warnings:
        log.warning(warning)
    return read


@step
def get_model(settings: Predicting, read: Reading) -> LinkPredictor:
    """A saved or registered model, or one that is fitted now."""
    name, folder = settings.model, Path(settings.model).expanduser()
    if name.startswith(("models:", "runs:")):
        from tasks.mlflow_models import fetch_model

        folder = fetch_model(name)
    is_a_path = folder.exists() or ("/" in name and ":" not in name and folder.suffix != ".py")
    if (folder / MODEL_FORMAT.manifest_name).exists() or (is_a_path and name not in MODELS):
        return LinkPredictor.load(folder, device=settings.device).set_params(seed=settings.seed)
    predictor = LinkPredictor(name, seed=settings.seed, device=settings.device)
    if (model := model_for_own_graph(name)).is_trainable:
        return predictor.fit(read.graph)
    predictor.model_ = model.use(Runtime.choose(settings.device))
    return predictor


@step
def write_links(
    found: Prediction, wanted: Wanted, title: str, cleaning: list[str], warnings: list[str]
) -> None:
    found.write(wanted.out)
    if wanted.report is not None:
        found.write_report(wanted.report, title, cleaning, warnings)
    get_run_logger().info(f"Wrote {len(found):,} links to {wanted.out}")
    show_links(found, wanted.out)


def show_links(found: Prediction, out: Path) -> None:
    """In Prefect's UI, which keeps the artifacts of one key as a history."""
    key = "-".join(re.findall("[a-z0-9]+", f"predicted {out.stem.lower()}"))
    rows = found.head(_SHOWN_ROWS).round({"probability": 4}).to_dict("records")
    about = f"The first {len(rows)} of {len(found):,} rows in {out}"
    create_table_artifact(rows, key=f"{key}-rows", description=about)
    create_markdown_artifact(str(found), key=f"{key}-notes", description="How far to trust them")


def described(graph: Graph, cleaning: Sequence[str] = ()) -> list[str]:
    return [f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges.", *cleaning]
