"""Where an experiment's graphs come from, in a form that any worker can be sent."""

from typing import NamedTuple

from oodlink.data.graphons.base import Graphon
from oodlink.experiments.data import Data
from oodlink.experiments.graphon_data import GraphonSource, ScaledData
from oodlink.experiments.graphon_settings import GraphonSettings


class Origin(NamedTuple):
    """What a model may know of its data. Unlike `Data`, it needs none of the user's data files."""

    graphon: GraphonSettings | Graphon | None
    is_scaled: bool

    @classmethod
    def of(cls, data: Data) -> "Origin":
        graphon = data.graphon if isinstance(data, GraphonSource) else data.known_graphon()
        return cls(graphon, isinstance(data, ScaledData))

    def known_graphon(self) -> Graphon | None:
        return self.graphon.build() if isinstance(self.graphon, GraphonSettings) else self.graphon
