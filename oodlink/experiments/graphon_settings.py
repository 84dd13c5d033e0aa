"""The settings that describe a graphon in an experiment's TOML file."""

from typing import Literal, Self

from pydantic import model_validator

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.function import FunctionGraphon
from oodlink.data.graphons.sbm import SBM
from oodlink.models.plugins import load_reference
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Settings


class GraphonSettings(Settings):
    """An SBM by `masses` and `probabilities`, or any graphon by `function = "file.py:W"`."""

    masses: list[float] | None = None
    probabilities: list[list[float]] | None = None
    signals: list[list[float]] | None = None
    block_sizes: Literal["random", "exact"] | None = None
    function: str | None = None

    @model_validator(mode="after")
    def _is_a_graphon(self) -> Self:
        self.build()
        return self

    def build(self) -> Graphon:
        as_sbm = self.masses, self.probabilities, self.signals, self.block_sizes
        if self.function is not None and all(value is None for value in as_sbm):
            return FunctionGraphon(load_reference(self.function).value)
        if self.function is not None or self.masses is None or self.probabilities is None:
            raise InputError("give either masses and probabilities, or function alone.")
        exact = self.block_sizes == "exact"
        return SBM(self.masses, self.probabilities, self.signals, exact_sizes=exact)

    def identity(self) -> dict[str, object]:
        """The graphon's cache key: all that the sampled graphs depend on."""
        if self.function is None:
            return self.model_dump(exclude_none=True)
        name = self.function.rpartition(":")[2]
        return {"function": name, "code": load_reference(self.function).code_hash}
