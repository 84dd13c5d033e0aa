"""`oodlink pretrain`: trains the `pretrained` model again on generated graphs."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oodlink.cli.experiment import Artifacts, Dask, Workers
from oodlink.cli.options import Seed
from oodlink.cli.printing import notice


def pretrain(
    out: Annotated[Path, Option(metavar="FOLDER", help="Save the trained model in this folder.")],
    graphs: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Train on N generated graphs. Default: as many as the built-in model used.",
        ),
    ] = None,
    directed: Annotated[
        bool, Option("--directed", help="Build the model for directed and typed graphs.")
    ] = False,
    seed: Seed = 0,
    workers: Workers = None,
    dask: Dask = None,
    artifacts: Artifacts = None,
) -> None:
    """Rebuild the pretrained model from generated graphs, as a Prefect flow tracked in MLflow."""
    from oodlink.experiments.pretraining import Pretraining
    from oodlink.ops.runners.cluster import choose_cluster
    from oodlink.servers.launch import plan_pretraining, run_pretraining

    settings = Pretraining.of(graphs, seed, directed)
    choose_cluster(dask, artifacts)
    workers = plan_pretraining(settings, out, workers)
    notice(f"Pretraining. Graphs: {settings.graphs:,}. Workers: {workers}.")
    trained = run_pretraining(settings, out, workers)

    from oodlink.ops.tracking.store import how_to_open

    auc = trained.read("history")["validation_auc"]
    held_out = "links that were left out" if directed else "other generated graphs"
    print(f"Trained on {trained.read('pairs'):,} pairs. AUC on {held_out}: {auc:.3f}")
    print(f"Model:  {out}")
    print(f"MLflow: {how_to_open()}")
