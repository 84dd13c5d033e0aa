"""`oodlink compare`: prints and plots the runs that MLflow has tracked."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from oodlink.cli.options import AsJson, comma_separated
from oodlink.cli.printing import notice, print_tables
from oodlink.utils.errors import InputError, require_at_least

if TYPE_CHECKING:
    from oodlink.ops.tracking.catalog import Catalog
    from oodlink.reports.tracked.view import View

_LAST_SETTINGS, _LAST_RUNS = 3, 30


def compare(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[EXPERIMENT] [RUN]...",
            help="The experiment, or the runs by id or name, to compare. With no argument, all "
            "experiments are listed.",
            show_default=False,
        ),
    ] = None,
    metrics: Annotated[
        str | None,
        Option(metavar="A,B", help="Show these metrics, such as auc,hits_at_20 or ood/mcc."),
    ] = None,
    last: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Show only the newest N parent runs of an experiment, or the newest N "
            f"retrainings. Default: {_LAST_SETTINGS} parent runs, or {_LAST_RUNS} retrainings.",
        ),
    ] = None,
    as_list: Annotated[
        bool, Option("--list", help="List the experiment's runs, with their ids.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also save a chart to this .png, .svg or .html file."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print and plot runs that MLflow tracked, side by side."""
    from oodlink.ops.tracking.catalog import Catalog
    from oodlink.ops.tracking.client import connection
    from oodlink.reports.tracked.view import require_plot_path

    if last is not None:
        require_at_least(1, **{"--last": last})
    if out is not None:
        require_plot_path(out)
    with connection("read runs") as client:
        view = _view(Catalog(client), names or [], comma_separated(metrics), last, as_list)
    if out is not None:
        view.write(out)
    if as_json:
        print(json.dumps(view.data, indent=2))
    else:
        print_tables(view.tables)
    for note in view.notes:
        notice(note)
    if out is not None:
        notice(f"Wrote {out}")


def _view(
    catalog: "Catalog", names: list[str], metrics: list[str] | None, last: int | None, as_list: bool
) -> "View":
    from oodlink.reports.tracked.by_model import models_by_scenario
    from oodlink.reports.tracked.history import experiment_list, run_list, runs_over_time
    from oodlink.reports.tracked.side_by_side import runs_side_by_side

    if not names:
        return experiment_list(catalog.newest_runs())
    experiments = [name for name in dict.fromkeys(names) if name in catalog.experiments]
    if references := [name for name in names if name not in experiments]:
        found = catalog.find(references, experiments)
        return run_list(found) if as_list else runs_side_by_side(found, metrics)

    runs = catalog.runs_of(experiments)
    if empty := [name for name in experiments if all(run.experiment != name for run in runs)]:
        raise InputError(f"{empty[0]} has no runs. `oodlink compare` lists those that have some.")
    if as_list:
        return run_list(runs[-last:] if last else runs)
    nested = {run.experiment for run in runs if run.parent}
    if not (flat := [name for name in experiments if name not in nested]):
        return models_by_scenario(runs, metrics, last or _LAST_SETTINGS * len(experiments))
    if len(experiments) > 1:
        raise InputError(
            f"{flat[0]} is shown over time, so it cannot be compared with another experiment. "
            "Name it alone, or name single runs."
        )
    return runs_over_time(runs, metrics, last or _LAST_RUNS)
