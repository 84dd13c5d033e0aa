"""Tasks that get the model of a prediction, and write and show its rows."""

import re
from collections.abc import Mapping
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact

from oodlink.io.readers.reading import Reading
from oodlink.ops.model_choice import fit_if_needed, is_uri, predictor_for
from oodlink.ops.runners.step import step
from oodlink.ops.settings import Forecasting, Predicting, Rows, Wanted
from oodlink.prediction.predictor import LinkPredictor
from oodlink.prediction.result import Prediction
from oodlink.utils.files import explaining_full_disk

_SHOWN_ROWS = 20


@step
def get_model(settings: Predicting | Forecasting, fit_to: Reading | None = None) -> LinkPredictor:
    """A saved or registered model, or a new one."""
    name, folder = settings.model, Path(settings.model).expanduser()
    if is_uri(name):
        from oodlink.ops.registry.mlflow_models import fetch_model

        folder = fetch_model(name)
    predictor = predictor_for(name, folder, settings.device, seed=settings.seed)
    if fit_to is not None:
        fit_if_needed(predictor, fit_to.graph)
    return predictor


@step
def write_links(
    found: Prediction,
    wanted: Rows,
    title: str,
    cleaning: list[str],
    warnings: list[str],
    drafts: Mapping[Path, Path] | None = None,
) -> None:
    """`drafts` has a stand-in for each output that the caller is to put in its place."""
    drafts = drafts or {}
    degrees = isinstance(wanted, Wanted) and wanted.degrees
    with explaining_full_disk("That file is as it was."):
        found.write(drafts.get(wanted.out, wanted.out), degrees=degrees)
        if wanted.report is not None:
            found.write_report(drafts.get(wanted.report, wanted.report), title, cleaning, warnings)
    get_run_logger().info(f"Wrote {len(found):,} links to {wanted.out}")
    show_links.fn(found, wanted.out)


@step
def show_links(found: Prediction, out: Path) -> None:
    """In Prefect's UI, which keeps the artifacts of one key as a history."""
    key = "-".join(re.findall("[a-z0-9]+", f"predicted {out.stem.lower()}"))
    rows = found.head(_SHOWN_ROWS).round({"probability": 4}).to_dict("records")
    about = f"The first {len(rows)} of {len(found):,} rows in {out}"
    create_table_artifact(rows, key=f"{key}-rows", description=about)
    create_markdown_artifact(str(found), key=f"{key}-notes", description="How far to trust them")
