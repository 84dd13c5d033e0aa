"""Trains a model briefly and scores a small graph with it, for the checks of `check_model`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oodlink.data.graphons.sbm import SBM
from oodlink.data.protocols.graphon import split_sampled_graphs
from oodlink.graph import Graph
from oodlink.learning.training import TrainingSettings, train
from oodlink.models.base import LinkModel
from oodlink.models.runtime import Runtime

CONTRACT_SBM = SBM([0.6, 0.4], [[0.5, 0.1], [0.1, 0.6]])
_BRIEF_TRAINING = TrainingSettings(max_steps=10, validate_every=5, restarts=0, batch_size=64)


class Subject:
    """A trained model, with its scores on every pair of a graph that it has not seen."""

    def __init__(self, build: Callable[[], LinkModel], runtime: Runtime) -> None:
        self.build, self.runtime = build, runtime
        self.model = self.trained()
        self.graph = self.sample(20, seed=1)
        self.pairs = np.argwhere(np.tri(self.graph.num_nodes, k=-1))
        self.scores = self.model.score(self.graph, self.pairs)
        self.scores_again = self.model.score(self.graph, self.pairs)

    def sample(self, nodes: int, seed: int) -> Graph:
        width = getattr(self.build(), "signals", 0)
        signals = np.random.default_rng(seed).random((nodes, width)) if width else None
        return replace(CONTRACT_SBM.sample(nodes, seed), signals=signals)

    def trained(self) -> LinkModel:
        split = split_sampled_graphs(self.sample(60, seed=0), {}, hidden_share=0.2, seed=0)
        model = self.build().use(self.runtime)
        train(model, split.train, split.validation, _BRIEF_TRAINING, seed=0)
        return model

    def agrees_with(self, scores: np.ndarray) -> bool:
        """Whether `scores` equal the model's own, up to float32 rounding."""
        slack = 1e-5 * np.abs(self.scores).max() + 1e-4 * np.ptp(self.scores)
        return bool(np.all(np.abs(scores - self.scores) <= slack))
