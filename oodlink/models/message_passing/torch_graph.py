"""Message passing in plain torch, for devices and Pythons that DGL does not cover."""

import warnings
from functools import cached_property

import torch
from torch import Tensor

from oodlink.models.message_passing.base import SparseGraph


class TorchGraph(SparseGraph):
    backend = "torch"

    @cached_property
    def _adjacency(self) -> Tensor:
        ones = self.degrees.new_ones(len(self._sources))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
            shape = (len(self.degrees),) * 2
            return torch.sparse_csr_tensor(self._indptr, self._sources, ones, shape)

    def _multiply(self, x: Tensor) -> Tensor:
        if x.is_cpu:
            return self._adjacency.to(x.dtype) @ x
        # cuSPARSE does not promise the same bits in two calls.
        return torch.nn.functional.embedding_bag(self._sources, x, self._indptr[:-1], mode="sum")

    def weighted_sum(self, x: Tensor, weights: Tensor) -> Tensor:
        # A bag sum, unlike a gather and a scatter, makes no [arcs, width] tensor.
        return torch.nn.functional.embedding_bag(
            self._sources, x, self._indptr[:-1], mode="sum", per_sample_weights=weights
        )

    def edge_softmax(self, scores: Tensor) -> Tensor:
        _, targets = self.arcs
        zeros = scores.new_zeros(len(self.degrees))
        highest = zeros.scatter_reduce(
            0, targets.long(), scores.detach(), "amax", include_self=False
        )
        weights = torch.exp(scores - highest.index_select(0, targets))
        return weights / zeros.index_add(0, targets, weights).index_select(0, targets)
