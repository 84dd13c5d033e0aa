"""`lookalike`: a few MLPs on features of a pair that mean the same in a graph of any size."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.features.attributes.columns import ATTRIBUTE_BLOCKS, AttributesBlock
from oodlink.features.block import FeatureBlock
from oodlink.features.registry import BLOCKS, blocks_for, prepare_blocks
from oodlink.graph import Graph, require_graph
from oodlink.graph.links import as_links
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.silu_mlps import UNITS_AT_ONCE, Weights, mean_output
from oodlink.models.base import LinkModel, Workload, as_seen_by
from oodlink.models.mlp import suits_a_kernel
from oodlink.utils.arguments import require_number, require_type, require_whole
from oodlink.utils.errors import require, require_known

# A feature that barely varies in training must not be magnified: another graph may vary it.
_VARIANCE_FLOOR = 0.03


class _ForScoring(list[FeatureBlock]):
    """Keeps the kernel's weights from its first batch. Folding them outweighs a few pairs' work."""

    weights: Weights | None = None


class Lookalike(LinkModel):
    """Scores `(i, j)` chiefly by the share of i's look-alikes that link to j, and the reverse.

    That share is the second layer of Zhou, Kutyniok and Ribeiro's (2022) Def. 10, divided by
    similarity mass in place of common neighbours. With `J` the Jaccard similarity:

        k_p(i, z) = (J_iz / max_z J_iz)^p                     p = 1, 4, 16, 64
        g_p(i, j) = Σ_{z ∈ N(j)} k_p(i, z) / Σ_z k_p(i, z)

    These are among the 43 columns of the feature block `structure/1`. `describe` gives the columns
    of all the model's blocks side by side, and the logit is the MLPs' mean over both orders of the
    pair. A model that is fitted with attributes has a second set of MLPs, for the pairs of a node
    that has no link.

    Args:
        width: The width of an MLP's two hidden layers.
        members: How many MLPs are averaged. They differ most where a graph is unlike the training
            graph, so the average helps most there.
        noise: The jitter on standardised inputs in training. Features drift a little with a
            graph's size, and jitter stops the MLP from leaning on fine differences between them.
        blocks: The names of the feature blocks. By default the model has `structure/1`, and
            fitting it to a graph adds each other block that the graph has the data for.
    """

    blocks: Sequence[str] = ("structure/1",)
    for_new_nodes: "Lookalike"
    _has_small_steps = True

    def __init__(
        self,
        width: int = 64,
        members: int = 4,
        noise: float = 0.4,
        blocks: Sequence[str] | None = None,
    ) -> None:
        super().__init__()
        require_whole(1, width=width, members=members)
        require_number("noise", noise)
        if blocks is not None:
            self.blocks = _known_blocks(blocks)
        self._reads_relations = any(BLOCKS[name].reads_relations for name in self.blocks)
        self._takes_attributes = self._reads_any_attributes = AttributesBlock.name in self.blocks
        self.noise, inputs = noise, self._orders.shape[1]
        # The inputs do not depend on the weights, so a plain average over batches is exact.
        self.standardize = nn.BatchNorm1d(inputs, _VARIANCE_FLOOR, momentum=None, affine=False)
        self.members = nn.ModuleList(member_mlp(inputs, width) for _ in range(members))

    @cached_property
    def _orders(self) -> np.ndarray:
        """The columns of a row as they are, and with its two ends exchanged."""
        swapped = np.empty(0, np.int64)
        for name in self.blocks:
            swapped = np.append(swapped, len(swapped) + BLOCKS[name].swapped_columns())
        return np.stack([np.arange(len(swapped)), swapped])

    def prepare(self, graph: Graph) -> list[FeatureBlock]:
        require_graph(graph)
        return prepare_blocks(
            self.blocks,
            as_seen_by(self, graph) if self._takes_attributes else graph,
            self.runtime.device,
        )

    def describe(self, prepared: list[FeatureBlock], pairs: np.ndarray) -> Tensor:
        graph = prepared[0].graph
        links = (
            as_links(graph, pairs) if self._reads_relations else as_pairs(pairs, graph.num_nodes)
        )
        ends = np.ascontiguousarray(links[:, :2])
        first, *others = (b.describe(links if b.reads_relations else ends) for b in prepared)
        return torch.from_numpy(np.hstack([first, *others], dtype=np.float32) if others else first)

    def forward(self, prepared: object, rows: Tensor) -> Tensor:
        logits = self._logits(rows, prepared)
        if self.training or not hasattr(self, "for_new_nodes"):
            return logits
        is_new = rows[:, self._columns_of_new_ends].any(dim=1)
        if not is_new.any():
            return logits
        return logits.masked_scatter(is_new, self.for_new_nodes._logits(rows[is_new]))

    def _for_scoring(self, prepared: Any) -> Any:
        return _ForScoring(prepared) if type(prepared) is list else prepared

    def _logits(self, rows: Tensor, prepared: object = None) -> Tensor:
        weights = prepared.weights if isinstance(prepared, _ForScoring) else None
        if weights is None and not self.training and self._fits_the_kernel(rows):
            weights = self._weights()
        if weights is not None:
            if isinstance(prepared, _ForScoring):
                prepared.weights = weights
            return torch.from_numpy(mean_output(rows.contiguous().numpy(), self._orders, weights))
        inputs = self.inputs(rows)
        if not self.training:
            return torch.stack([mlp(inputs) for mlp in self.members]).mean(dim=(0, 1, 3))
        # Each member learns from a random share of the batch, so a step costs what one MLP's would.
        order = torch.randperm(len(rows)).to(rows.device)
        jittered = inputs[:, order] + self.noise * torch.randn_like(inputs[0])
        shares = zip(self.members, jittered.tensor_split(len(self.members), dim=1), strict=True)
        shuffled = torch.cat([mlp(share) for mlp, share in shares], dim=1).mean(dim=(0, 2))
        return shuffled[order.argsort()]

    def inputs(self, rows: Tensor) -> Tensor:
        """`[2, pairs, features]`: the standardised features of each pair, in both orders."""
        swapped = rows.index_select(1, torch.from_numpy(self._orders[1]).to(rows.device))
        both_orders = torch.cat([rows, swapped])
        return self.standardize(both_orders).reshape(2, *rows.shape)

    @cached_property
    def _columns_of_new_ends(self) -> list[int]:
        before = self.blocks[: self.blocks.index(AttributesBlock.name)]
        first = sum(len(BLOCKS[name].swapped_columns()) for name in before)
        return [first + column for column in AttributesBlock.columns_of_new_ends()]

    def _new_networks(self) -> "Lookalike":
        """Untrained, and of this model's shape."""
        first: Any = self.members[0]
        sized = Lookalike(first[0].out_features, len(self.members), blocks=self.blocks)
        return sized.use(self.runtime)

    def load_state_dict(self, state_dict: Mapping[str, Any], *more: Any, **options: Any) -> Any:
        """The networks for new nodes come and go with their weights."""
        if hasattr(self, "for_new_nodes"):
            del self.for_new_nodes
        if self._takes_attributes and any(name.startswith("for_new_nodes.") for name in state_dict):
            self.for_new_nodes = self._new_networks().train(self.training)
        return super().load_state_dict(state_dict, *more, **options)

    def _with_attributes(self, are_used: bool) -> "Lookalike":
        blocks = [name for name in self.blocks if are_used or name not in ATTRIBUTE_BLOCKS]
        # The default is left open, so that fitting it to another graph chooses anew.
        is_default = blocks in ([], list(Lookalike.blocks))
        options: dict[str, Any] = self.options | {"blocks": None if is_default else blocks}
        return type(self)(**options).use(self.runtime)

    def _fits_the_kernel(self, rows: Tensor) -> bool:
        weights = next(self.members.parameters())
        has_shape = rows.shape[1] == weights.shape[1] and len(weights) % UNITS_AT_ONCE == 0
        has_hooks = any(m._forward_hooks or m._forward_pre_hooks for m in list(self.modules())[1:])
        is_unobserved = not (has_hooks or torch.is_grad_enabled())
        return has_shape and is_unobserved and suits_a_kernel(rows, weights)

    def _weights(self) -> Weights:
        """With the standardising folded into the first layer."""
        norm: Any = self.standardize
        members: Any = self.members
        first, second, last = (
            torch.stack([torch.column_stack([mlp[k].weight, mlp[k].bias]) for mlp in members])
            for k in (0, 2, 4)
        )
        first[..., :-1] /= (norm.running_var + norm.eps).sqrt()
        first[..., -1] -= first[..., :-1] @ norm.running_mean
        return Weights(first.numpy(), second.numpy(), last.numpy())

    def _suited_to(self, *graphs: Graph) -> "Lookalike":
        is_fixed = type(self) is not Lookalike or self.options.get("blocks") is not None
        if is_fixed or (blocks := blocks_for(*graphs)) == list(self.blocks):
            return self
        options: dict[str, Any] = self.options | {"blocks": blocks}
        return Lookalike(**options).use(self.runtime)

    def backend(self, prepared: list[FeatureBlock] | None) -> str:
        """Rows that were pooled from many graphs come with no graph."""
        return "numba" if prepared is None else prepared[0].backend

    def memory_needed(self, job: Workload) -> int:
        return 32 * job.edges + 256 * job.nodes + 2048 * job.pairs

    def _gpu_memory_needed(self, job: Workload) -> int:
        """A graph that does not fit there is walked on the CPU."""
        return 2048 * job.pairs


def with_blocks_for(model: LinkModel, *graphs: Graph) -> LinkModel:
    """`model`, or a new `lookalike` like it if the graphs allow other blocks than it has."""
    return model._suited_to(*graphs) if isinstance(model, Lookalike) else model


def _known_blocks(blocks: Sequence[str]) -> tuple[str, ...]:
    allowed = 'a list of names, such as ["structure/1"]'
    require_type("blocks", blocks, list | tuple, allowed)
    require(len(blocks) > 0, "blocks", allowed, blocks)
    for name in blocks:
        require_type("blocks", name, str, allowed)
        require_known("feature block", name, BLOCKS)
    require(len(set(blocks)) == len(blocks), "blocks", "a list without repeats", blocks)
    return tuple(blocks)


def member_mlp(inputs: int, width: int) -> nn.Module:
    hidden = nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
    return nn.Sequential(*hidden, nn.Linear(width, 1))
