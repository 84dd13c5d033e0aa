"""`predict` on Gowalla from `OODLINK_DATA`, with one Dask worker and with two on this machine."""

import os
import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.commands import PROGRAM, run
from benchmarks.measuring import processor
from oodlink.io.writers.text_table import Table
from oodlink.utils.files import data_folder
from oodlink.utils.resources import available_cores


def seconds_with(workers: int, command: list[str]) -> float:
    """Each cluster has new folders, so that it finds no finished step."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OODLINK_HOME"] = str(Path(scratch, "home"))
        with LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster:
            flags = "--dask", cluster.scheduler_address, "--artifacts", str(Path(scratch, "store"))
            return run([*command, *flags]).seconds


def main() -> None:
    graph = str(data_folder() / "gowalla/gowalla.txt.gz")
    with tempfile.TemporaryDirectory() as scratch:
        run([PROGRAM, "fit", graph, "--out", model := str(Path(scratch, "model"))])
        command = [PROGRAM, "predict", graph, "--model", model, "--per-node", "10"]
        command += ["--out", "links.parquet"]
        rows = [[str(workers), f"{seconds_with(workers, command):.0f}"] for workers in (1, 2)]
    title = f"Gowalla, 10 rows for each node, on {available_cores()} cores of {processor()}"
    print(Table(title, ["workers", "seconds"], rows).markdown())


if __name__ == "__main__":
    main()
