"""Where a server's graph and model come from, and how it notices that either has changed."""

import hashlib
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.horizons import horizon_text
from oodlink.graph import Graph
from oodlink.io.readers.databases import is_database
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import source_fingerprint
from oodlink.models.saving import MODEL_FORMAT
from oodlink.ops.model_choice import fit_if_needed, is_uri, predictor_for
from oodlink.ops.parsed_graphs import read_or_map
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.predictor import fitted_model
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.files import expanded
from oodlink.utils.urls import is_url

# A database or a URL has to be read whole to see whether it has changed.
_SECONDS_BETWEEN_READS = 60


@dataclass
class GraphSource:
    source: str
    options: ReadOptions
    _content: tuple[float, str] = (-float("inf"), "")

    def mark(self) -> object:
        """It differs once the graph or a node table does."""
        given = [self.source, *self.options.attribute_files]
        if any(is_url(source) or is_database(source) for source in given):
            if time.monotonic() - self._content[0] >= _SECONDS_BETWEEN_READS:
                self._content = time.monotonic(), source_fingerprint(self.source, self.options)
            return self._content[1]
        paths = [expanded(file) for source in given for file in matching_files(source)]
        stats = [(path, path.stat()) for path in paths if path.is_file()]
        return [(path, stat.st_ino, stat.st_size, stat.st_mtime_ns) for path, stat in stats]

    def read(self) -> Graph:
        read = read_or_map(self.source, self.options)
        for doubt in read.doubts():
            warnings.warn(doubt, OodlinkWarning, stacklevel=1)
        return read.graph


class ModelMark(NamedTuple):
    """`digest` is of a saved model's manifest, or empty. `size` grows while the rest is copied."""

    digest: str
    size: int


@dataclass(frozen=True)
class ModelSource:
    """A saved folder or an MLflow URI is followed. A name is fitted once, to the first graph."""

    model: str
    horizon: str | None
    device: str
    seed: int

    def mark(self) -> ModelMark:
        if not (manifest := self._folder() / MODEL_FORMAT.manifest_name).is_file():
            return ModelMark("", 0)
        size = sum(path.stat().st_size for path in manifest.parent.iterdir())
        return ModelMark(hashlib.sha256(manifest.read_bytes()).hexdigest()[:12], size)

    def load(self, graph: Graph) -> FittedModel:
        fitting = {"seed": self.seed, "horizon": self.horizon}
        predictor = predictor_for(self.model, self._folder(), self.device, **fitting)
        if self.horizon is not None and not hasattr(predictor, "model_"):
            predictor.fit(graph)
        fit_if_needed(predictor, graph)
        fitted = fitted_model(predictor)
        if self.horizon is not None and fitted.fitting.horizon != horizon_text(self.horizon):
            own = fitted.fitting.horizon
            raise InputError(
                f"{self.model} {f'forecasts {own} ahead' if own else 'finds missing links'}, and "
                f"--horizon is {self.horizon}. Leave that out, or fit a model with this horizon."
            )
        fitted.warn_of_unused(graph)
        return fitted

    def _folder(self) -> Path:
        if not is_uri(self.model):
            return expanded(self.model)
        from oodlink.ops.registry.mlflow_models import fetch_model

        return fetch_model(self.model)


def without_unused_times(graph: Graph, fitted: FittedModel) -> Graph:
    """Keeping them in order would be most of the work of adding an edge."""
    if graph.times is None or fitted.fitting.horizon or fitted.holdout_for(graph) is not RANDOM:
        return graph
    arcs = graph.arcs and replace(graph.arcs, times=None, events=None)
    return replace(graph, times=None, events=None, arcs=arcs)
