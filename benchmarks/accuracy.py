"""Hits@50 on the eight graphs of the SEAL and MPLP papers, by their protocol.

70 % of the edges are observed, 10 % validate, and 20 % are tested against as many uniform
non-edges. Needs the graphs as `$OODLINK_DATA/seal/NAME.mat`. Exits with 1 if a target is missed.
Names of models as arguments limit the run to those.
"""

import sys
from collections.abc import Sequence

import numpy as np

from oodlink import Graph, LinkTask, Split, build_model, hide_edges, measure, read_graph, train
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.negative_pool import NegativePool
from oodlink.data.training_tasks import training_folds
from oodlink.io.writers.text_table import Table
from oodlink.learning.statistics import Estimate
from oodlink.models.runtime import set_threads
from oodlink.utils.files import data_folder
from oodlink.utils.seeding import generator

# SEAL and MPLP, from Dong, Guo and Chawla, "Pure Message Passing Can Estimate Common Neighbor for
# Link Prediction" (2024).
PUBLISHED = {
    "USAir": (90.47, 92.12),
    "NS": (86.59, 90.02),
    "PB": (44.47, 52.55),
    "Yeast": (83.92, 85.36),
    "Celegans": (64.80, 74.28),
    "Power": (31.46, 32.66),
    "Router": (61.00, 64.68),
    "Ecoli": (83.42, 86.11),
}
MODELS, SPLITS = ("resource-allocation", "lookalike", "pretrained"), 10
LEAST_MEANS = {"lookalike": 0.755, "pretrained": 0.73}


def make_split(graph: Graph, seed: int) -> Split:
    rng, pool = generator(seed, "split"), NegativePool(graph)
    observed, hidden = hide_edges(graph, 0.3, rng)
    parts = np.split(hidden, [len(hidden) // 3])
    validation, test = (LinkTask(observed, part, pool.uniform(len(part), rng)) for part in parts)
    return Split(training_folds(observed, pool, RANDOM, rng), validation, {"test": test})


def hits_by_model(graph: Graph, seed: int, models: Sequence[str]) -> list[float]:
    split, found = make_split(graph, seed), []
    for model in map(build_model, models):
        train(model, split.train, split.validation, seed=seed)
        found.append(measure(model, split.tests["test"], ["hits_at_50"])["hits_at_50"])
    return found


def main(models: Sequence[str] = MODELS) -> int:
    set_threads(1)
    hits = {}
    for name in PUBLISHED:
        print(name, file=sys.stderr)
        graph = read_graph(data_folder() / "seal" / f"{name}.mat")
        hits[name] = np.array([hits_by_model(graph, seed, models) for seed in range(SPLITS)])
    hits["mean"] = np.mean(list(hits.values()), axis=0)
    published = PUBLISHED | {"mean": np.mean(list(PUBLISHED.values()), axis=0)}
    rows = [
        [
            name,
            *(Estimate.of(runs).text() for runs in found.T),
            *(f"{p:.1f}" for p in published[name]),
        ]
        for name, found in hits.items()
    ]
    header = ["graph", *models, "SEAL, published", "MPLP, published"]
    print(Table(f"Hits@50 (%), {SPLITS} splits", header, rows).markdown())
    by_graph = np.array([found.mean(axis=0) for found in hits.values()])
    return int(_misses_a_target(dict(zip(models, by_graph.T, strict=True))))


def _misses_a_target(means: dict[str, np.ndarray]) -> bool:
    """`means` holds each model's mean on each graph, and last its mean over the graphs."""
    if any(found[-1] < LEAST_MEANS.get(model, 0) for model, found in means.items()):
        return True
    rivals = {"lookalike", "resource-allocation"} <= means.keys()
    return rivals and bool((means["lookalike"] <= means["resource-allocation"]).any())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or MODELS))
