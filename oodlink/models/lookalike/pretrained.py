"""`pretrained`: a `lookalike` that learnt from generated graphs alone, and ships with oodlink."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import safetensors.torch

from oodlink.graph import Graph
from oodlink.models.lookalike.model import Lookalike
from oodlink.utils.arguments import require_type

# A saved `lookalike`, as `oodlink pretrain` writes it with its defaults.
SHIPPED_MODEL = Path(__file__).with_name("shipped")
# The same, with --directed.
SHIPPED_DIRECTED_MODEL = Path(__file__).with_name("shipped_directed")
DIRECTED_BLOCKS = ["relations/1", "structure/1"]


class Pretrained(Lookalike):
    """Scores any graph without training on it. Its weights are frozen.

    Args:
        directed: Take the weights for directed and typed graphs. Fitting to one chooses them.
    """

    def __init__(self, directed: bool = False) -> None:
        require_type("directed", directed, bool, "True or False")
        super().__init__(blocks=DIRECTED_BLOCKS if directed else None)
        folder = SHIPPED_DIRECTED_MODEL if directed else SHIPPED_MODEL
        self.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
        self.eval()

    def _suited_to(self, *graphs: Graph) -> Lookalike:
        if type(self) is Pretrained and not self._reads_relations and all(g.arcs for g in graphs):
            return Pretrained(directed=True).use(self.runtime)
        return self

    def load_state_dict(self, state_dict: Mapping[str, Any], *more: Any, **options: Any) -> Any:
        """Takes the weights' own shape, so a saved copy outlives the release that it came from."""
        inputs = [value for name, value in state_dict.items() if name.endswith(".0.weight")]
        if inputs:
            sized = Lookalike(width=len(inputs[0]), members=len(inputs), blocks=self.blocks)
            self.members = sized.members.requires_grad_(False).to(self.runtime.device).eval()
        return super().load_state_dict(state_dict, *more, **options)

    def train(self, mode: bool = True) -> Self:
        """Stays in evaluation mode: training mode would move the statistics of the inputs."""
        return super().train(False)
