"""The task that measures one point of a convergence sweep."""

from pathlib import Path
from typing import Any

from oodlink.data.graphons.sbm import SBM
from oodlink.experiments.convergence import block_differences, draw_weights, gap_backend, limit_gaps
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.experiments.model_configs import ModelConfig
from oodlink.experiments.planning import Plan
from oodlink.models.node.base import NodeModel
from oodlink.ops.cache import Entry, cached, timed
from oodlink.ops.runners.graph_entries import graph_in
from oodlink.ops.runners.step import running_model, step
from oodlink.utils.resources import return_freed_memory
from oodlink.utils.seeding import generator


@step
def measure_gaps(
    candidate: ModelConfig, source: GraphonSettings, sampled: Entry, seed: int, plan: Plan
) -> Entry:
    """The entry holds an untrained model's `gaps`, `differences` between blocks, and `backend`."""

    def make(folder: Path) -> dict[str, Any]:
        graphon, graph = source.build(), graph_in(sampled)
        with running_model(candidate.label, seed):
            model = candidate.build(graphon)
            draw_weights(model, graphon, seed)
            model.use(plan.runtime)
            differences = {}
            if isinstance(model, NodeModel) and isinstance(graphon, SBM):
                differences = block_differences(model, graphon, graph, generator(seed, "nodes"))
            gaps, backend = limit_gaps(model, graphon, graph), gap_backend(model, graph)
            return {"gaps": gaps, "differences": differences, "backend": backend}

    entry = cached("gaps", [candidate.identity(), sampled.key, seed, plan.identity()], timed(make))
    return_freed_memory()
    return entry
