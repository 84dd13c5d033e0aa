"""oodlink beside PyKEEN's inductive NodePiece on GraIL's FB v1, in time and in accuracy.

Both run on all cores, after a short first run, and are ranked by the same code. NodePiece is not
tuned. Exits with 1 if oodlink is not ten times faster and more accurate.
"""

import sys
import time
from typing import Any

import numpy as np
import torch
from pykeen.losses import NSSALoss
from pykeen.models import InductiveNodePiece
from pykeen.training import SLCWATrainingLoop
from pykeen.triples import CoreTriplesFactory
from torch import Tensor

from benchmarks.measuring import processor
from oodlink import Graph, LinkModel, LinkPredictor
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.typed.settings import Typed
from oodlink.experiments.typed.splits import Tests, tests_of
from oodlink.io.writers.text_table import Table

EPOCHS, LEAST_RATIO = 100, 10


class NodePiece(LinkModel):
    """Scores a link from both ends, in the graph that is tested on."""

    _reads_relations = True

    def __init__(self, tests: Tests, epochs: int) -> None:
        super().__init__()
        assert tests.training.arcs is not None
        assert tests.test.graph.arcs is not None
        self._ids = {name: k for k, name in enumerate(tests.training.arcs.relations or ())}
        self._relations = torch.tensor(
            [self._ids[n] for n in tests.test.graph.arcs.relations or ()]
        )
        training, inference = self._factory(tests.training), self._factory(tests.test.graph)
        self.model = InductiveNodePiece(
            triples_factory=training,
            inference_factory=inference,
            num_tokens=12,
            aggregation="mlp",
            loss=NSSALoss(margin=15),
            random_seed=0,
        )
        SLCWATrainingLoop(
            triples_factory=training,
            model=self.model,
            optimizer=torch.optim.Adam(self.model.parameters(), lr=0.0005),
            negative_sampler_kwargs={"num_negs_per_pos": 32},
            mode="training",
            automatic_memory_optimization=False,
        ).train(training, num_epochs=epochs, batch_size=256, use_tqdm=False)

    def prepare(self, graph: Graph) -> tuple[Tensor, Tensor]:
        nodes, relations, _ = self.model._get_representations(None, None, None, mode="testing")
        return nodes, relations

    def forward(self, prepared: tuple[Tensor, Tensor], rows: Tensor) -> Tensor:
        (nodes, relations), forth = prepared, 2 * self._relations[rows[:, 2]]
        both = relations[forth] + relations[forth + 1]
        return (nodes[rows[:, 0]] * both * nodes[rows[:, 1]]).sum(dim=1)

    def _factory(self, graph: Graph) -> Any:
        assert graph.arcs is not None
        rows, own = graph.arcs.rows, np.array([self._ids[n] for n in graph.arcs.relations or ()])
        triples = torch.tensor(np.column_stack([rows[:, 0], own[rows[:, 2]], rows[:, 1]]))
        return CoreTriplesFactory(
            triples, graph.num_nodes, len(self._ids), create_inverse_triples=True
        )


def main() -> int:
    preset = load_experiment("typed")
    assert isinstance(preset, Typed)

    def ours() -> tuple[float, float]:
        started, tests = time.perf_counter(), tests_of(preset.graphs["fb-v1"], seed=0)
        model = LinkPredictor(device="cpu", progress=False).fit(tests.training).model_
        mrr = tests.test.measure(model, ["mrr"]).metrics["mrr"]
        return time.perf_counter() - started, mrr

    def theirs(epochs: int) -> tuple[float, float]:
        tests = tests_of(preset.graphs["fb-v1"], seed=0)
        started, model = time.perf_counter(), NodePiece(tests, epochs)
        return time.perf_counter() - started, tests.test.measure(model, ["mrr"]).metrics["mrr"]

    *_, own, peer = ours(), theirs(1), ours(), theirs(EPOCHS)
    jobs = {"lookalike: read, fit and test": own, f"NodePiece: train for {EPOCHS} epochs": peer}
    rows = [[job, f"{seconds:.1f}", f"{mrr:.3f}"] for job, (seconds, mrr) in jobs.items()]
    title = f"On {processor()}, oodlink is {peer[0] / own[0]:.1f} times faster"
    print(Table(title, ["job", "seconds", "MRR"], rows).markdown())
    return int(peer[0] < LEAST_RATIO * own[0] or peer[1] >= own[1])


if __name__ == "__main__":
    sys.exit(main())
