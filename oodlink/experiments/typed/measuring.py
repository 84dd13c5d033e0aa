"""Training one model of `directed` or `typed`, and measuring it on a benchmark's tests."""

import math
from collections.abc import Sequence
from dataclasses import replace

from oodlink.data.holdouts.registry import RANDOM
from oodlink.experiments.typed.rgcn import trained_rgcn
from oodlink.experiments.typed.splits import Tests
from oodlink.graph import Graph
from oodlink.learning.fitting import Fitting
from oodlink.learning.link_tests import RANK_METRICS
from oodlink.learning.training import on_queries
from oodlink.models.base import LinkModel
from oodlink.models.lookalike.model import Lookalike, with_blocks_for
from oodlink.models.lookalike.pretrained import DIRECTED_BLOCKS
from oodlink.models.registry import model_for_own_graph
from oodlink.models.runtime import Runtime
from oodlink.utils.seeding import generator

AT_HOME = "mrr_on_training_graph"
# These are also tested on the graph that they were trained on, to show what a new graph costs.
_TESTED_AT_HOME = "lookalike", "rgcn"


def train_and_measure(
    name: str,
    tests: Tests,
    elsewhere: Sequence[Graph],
    sample: float | None,
    seed: int,
    runtime: Runtime,
) -> dict[str, float]:
    model = _trained(name, tests.training, elsewhere, sample, seed, runtime)
    # A shortlist by rules would lend an embedding model what it lacks.
    most = math.inf if name == "rgcn" else None
    test = replace(tests.test, most_candidates=most)
    found = test.measure(
        model, [*(RANK_METRICS if test.is_ranked else ["hits_at_100"]), "auc"]
    ).metrics
    if tests.at_home is not None and name in _TESTED_AT_HOME:
        at_home = replace(tests.at_home, most_candidates=most)
        found[AT_HOME] = at_home.measure(model, ["mrr"]).metrics["mrr"]
    return found


def _trained(
    name: str,
    graph: Graph,
    elsewhere: Sequence[Graph],
    sample: float | None,
    seed: int,
    runtime: Runtime,
) -> LinkModel:
    kind, _, variant = name.partition("-") if name.startswith("lookalike") else (name, "", "")
    if kind == "rgcn":
        return trained_rgcn(graph, seed)
    if variant == "elsewhere":
        pooled, rng = Lookalike(blocks=DIRECTED_BLOCKS).use(runtime), generator(seed, "elsewhere")
        each = math.ceil(on_queries.MOST_LINKS / len(elsewhere))
        parts = [on_queries.lessons_from(pooled, other, RANDOM, each, rng) for other in elsewhere]
        on_queries.learn(pooled, on_queries.pooled(parts), on_queries.SCHEDULE, seed)
        return pooled
    model = model_for_own_graph(kind).use(runtime)
    if variant != "undirected":
        model = with_blocks_for(model, graph)
    Fitting(sample if variant == "sample" else None, seed=seed).train(model, graph)
    return model
