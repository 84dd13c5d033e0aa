"""The matrix products that a GPU runs equal the compiled kernels. They run on a CPU too."""

from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given

from oodlink.features import dense_overlaps
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.neighbor_overlaps import dice_histograms, dice_sums
from oodlink.kernels.overlap_rows import overlap_index
from oodlink.kernels.weighted_overlaps import weighted_index
from oodlink.models.pairwise.functions import KnotUpdate
from tests.graphs import all_pairs, graphs

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@given(graph=graphs(max_nodes=40))
def test_products_equal_the_kernels(graph, device):
    pairs, knots = all_pairs(graph.num_nodes)[::3, ::-1].copy(), KnotUpdate.KNOTS
    plain, weighted = overlap_index(graph), weighted_index(graph)
    dense = dense_overlaps.DenseOverlaps(graph, device, weighted.weights)
    with mock.patch.object(dense_overlaps, "_BLOCK_CELLS", 640):
        np.testing.assert_allclose(dense.dice_sums(pairs), dice_sums(plain, pairs), rtol=1e-12)
        histograms = dense.dice_histograms(pairs, knots), dice_histograms(plain, pairs, knots)
        np.testing.assert_allclose(*histograms, atol=1e-9)
        evidence = dense.lookalike_evidence(pairs), lookalike_evidence(weighted, pairs)
    for ours, theirs in zip(*evidence, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-7)
