"""`oodlink experiment` and `oodlink demo`: run an experiment and print its results."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from oodlink.cli.options import Device, comma_separated
from oodlink.cli.printing import notice, print_tables, warn
from oodlink.utils.errors import OodlinkError

if TYPE_CHECKING:
    from oodlink.experiments.settings import Experiment

_DEMO_RUNS = 5
# They would take as long as all the others.
_NOT_IN_DEMO = "seal", "ncn"

Workers = Annotated[
    int | None,
    Option(metavar="N", help="Use N worker processes. Default: as many as fit the machine."),
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write the report to this folder. Default: results/NAME."),
]
Dask = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Run on the Dask cluster with this scheduler address. Default: $OODLINK_DASK.",
    ),
]
Artifacts = Annotated[
    str | None,
    Option(
        metavar="URL",
        help="The folder or URL through which Dask workers share their results. "
        "Default: $OODLINK_ARTIFACTS.",
    ),
]


def demo(workers: Workers = None, out: Out = None, device: Device = None) -> None:
    """Show that node GNNs fail on a test graph ten times larger, while pairwise GNNs do not."""
    from oodlink.experiments.loading import load_experiment

    models = [name for name in load_experiment("sbm", {}).models if name not in _NOT_IN_DEMO]
    flags = {"name": "demo", "runs": _DEMO_RUNS, "workers": workers, "out": out, "device": device}
    _run(load_experiment("sbm", flags | {"models": models}))


def experiment(
    name: Annotated[
        str,
        Argument(
            metavar="NAME|FILE.toml",
            help="The experiment to run: sbm, sbm-large-to-small, ddi, convergence, size-curve, "
            "temporal, directed, typed, attributes, recommend, a TOML file of settings, or a "
            "graph file.",
        ),
    ],
    runs: Annotated[
        int | None, Option(metavar="N", help="Repeat the experiment N times, each with a new seed.")
    ] = None,
    models: Annotated[
        str | None,
        Option(metavar="A,B", help="Compare these models: built-in names, or my_file.py:MyModel."),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            metavar="S", help="The random seed from which each run's seed is derived. Default: 0."
        ),
    ] = None,
    workers: Workers = None,
    out: Out = None,
    device: Device = None,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting, such as data.test_nodes=5000 or backend=dgl. Can be repeated.",
        ),
    ] = None,
    export_splits: Annotated[
        bool,
        Option(
            "--export-splits",
            help="Also save each run's training, validation and test split in DIR/splits.",
        ),
    ] = False,
    splits: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Use the splits that --export-splits saved in this folder."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the settings, print them as TOML, and stop.")
    ] = False,
    dask: Dask = None,
    artifacts: Artifacts = None,
) -> None:
    """Run an experiment as a Prefect flow, tracked in MLflow. Repeat the command to resume it."""
    from oodlink.experiments.loading import as_toml, load_experiment
    from oodlink.ops.runners.cluster import choose_cluster
    from oodlink.servers.launch import plan_for

    choose_cluster(dask, artifacts)
    flags: dict[str, Any] = {
        "runs": runs,
        "models": comma_separated(models),
        "seed": seed,
        "workers": workers,
        "out": out,
        "device": device,
        "export_splits": export_splits or None,
        "data": splits and {"kind": "splits", "folder": splits},
    }
    settings = load_experiment(name, flags, assignments or ())
    if dry_run:
        plan_for(settings)
        _check_own_models(settings)
        print(as_toml(settings), end="")
    else:
        _run(settings)


def _check_own_models(settings: "Experiment") -> None:
    """A broken rule is only a warning here: the model may break it on purpose."""
    from oodlink.learning.contract import check_model

    graphon = settings.any_graphon()
    for reference in settings.own_models:
        build = partial(settings.candidates(reference)[0].build, graphon)
        # The contract's graphs have signals only for a model that says how many it reads.
        if graphon is not None and graphon.signal_width and not hasattr(build(), "signals"):
            continue
        try:
            check_model(build)
        except OodlinkError as error:
            warn(f"check-model {reference}: {error}")


def _run(settings: "Experiment") -> None:
    from oodlink.servers.launch import plan_for, run_experiment

    plan = plan_for(settings)
    _check_own_models(settings)
    notice(
        f"Running {settings.name}. Runs: {settings.runs}. Workers: {plan.workers}. "
        f"Device: {plan.runtime.device}."
    )
    report = run_experiment(settings, plan)
    for warning in report.warnings:
        warn(warning)
    print()
    print_tables(report.headline_tables)

    from oodlink.ops.tracking.store import how_to_open

    print(report.spread_note, end="\n\n")
    print(report.backend_summary(), end="\n\n")
    print(f"Report:  {settings.folder / 'report.html'}")
    print(f"Results: {settings.folder / 'results.csv'}")
    print(f"MLflow:  {how_to_open()}")
