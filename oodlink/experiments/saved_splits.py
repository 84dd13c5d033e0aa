"""The data set of `--splits`: splits that an earlier experiment exported."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.data.splits import Split
from oodlink.experiments.data import Data, workloads_of
from oodlink.graph import Graph
from oodlink.io.storage.splits import load_split, read_split_manifest
from oodlink.models.base import Workload
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Name, explained


class SavedSplits(Data):
    """Splits saved earlier, as `run-0`, `run-1` and so on in `folder`."""

    kind: Literal["splits"] = "splits"
    folder: Path

    def description(self) -> str:
        return f"Models train and are tested on the saved splits in {self.folder}."

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        return load_split(self.folder / f"run-{run}")

    def workloads(self, runs: int) -> list[Workload]:
        first, *others = (self._manifest(run) for run in range(runs))
        if any(
            list(o["tests"]) != list(first["tests"]) or o["source"] != first["source"]
            for o in others
        ):
            raise InputError(
                f"The splits in {self.folder} were not all made from the same data. Export them "
                "again, to an empty folder."
            )
        with explained(str(self.folder)):
            TypeAdapter(dict[Name, Any]).validate_python(first["tests"])
        return workloads_of(first)

    def identity(self, run: int) -> dict[str, Any]:
        return {"kind": self.kind, "checksum": self._manifest(run)["checksum"]}

    def source(self, run: int) -> Any:
        return self._manifest(run)["source"]

    def known_graphon(self) -> Graphon | None:
        # Only an SBM can be rebuilt: a split never names code to run.
        source = self.source(0)
        graphon = source.get("graphon", {}) if isinstance(source, dict) else {}
        if "masses" not in graphon:
            return None
        return SBM(graphon["masses"], graphon["probabilities"], graphon.get("signals"))

    def _manifest(self, run: int) -> dict[str, Any]:
        if run > 0 and not (self.folder / f"run-{run}").exists():
            raise InputError(f"{self.folder} holds splits for {run} runs. Use --runs {run}.")
        return read_split_manifest(self.folder / f"run-{run}")
