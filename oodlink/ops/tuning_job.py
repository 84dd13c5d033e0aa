"""The settings of `oodlink tune`, checked and turned into a model and a space to search."""

from dataclasses import dataclass
from typing import Self

from oodlink.graph import Graph
from oodlink.graph.hashes import whole_graph_hash
from oodlink.learning.fitting import Fitting
from oodlink.learning.metrics import metric_named
from oodlink.models.base import LinkModel
from oodlink.models.registry import find_model, label_of
from oodlink.models.saving import MODEL_FORMAT
from oodlink.ops.cache import fingerprint
from oodlink.ops.settings import TuningInto
from oodlink.tuning.search import to_tune
from oodlink.tuning.space import Space, parse_ranges
from oodlink.tuning.trials import Bench
from oodlink.utils.files import require_writable, require_writable_home


@dataclass(frozen=True, eq=False)
class TuningJob:
    settings: TuningInto
    model: LinkModel
    space: Space

    @classmethod
    def checked(cls, settings: TuningInto) -> Self:
        """Refuses what cannot run or cannot be saved, before the graph is read."""
        metric_named(settings.metric)
        model, space = to_tune(settings.model, parse_ranges(settings.vary), settings.device)
        MODEL_FORMAT.require_replaceable(settings.out)
        require_writable(settings.out.absolute().parent, "Choose another folder with --out.")
        require_writable_home()
        return cls(settings, model, space)

    @property
    def label(self) -> str:
        return label_of(self.settings.model)

    @property
    def protocol(self) -> dict[str, object]:
        """How trials are fitted and scored."""
        return self.settings.model_dump(include={"metric", "sample", "sampler", "split", "seed"})

    def bench_on(self, graph: Graph) -> Bench:
        given = self.settings
        fitting = Fitting(given.sample, given.sampler, given.split, given.seed)
        return Bench.on(graph, self.model, fitting, given.metric)

    def key_on(self, graph: Graph) -> str:
        """Of all that a trial's score depends on, apart from its own settings."""
        model = self.label, find_model(self.settings.model).code_hash, self.model.runtime
        return fingerprint([whole_graph_hash(graph), model, self.protocol])
