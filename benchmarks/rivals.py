"""SEAL and NCN as they are built in, beside their published figures and `lookalike`.

The splits are the first ones of `benchmarks.accuracy`. Exits with 1 if SEAL on the eight graphs, or
NCN on Cora with its attributes, is more than 3 points under its published mean.
"""

import sys
import time

import numpy as np

from benchmarks.accuracy import PUBLISHED, make_split
from benchmarks.attributes import public_graph
from benchmarks.measuring import processor
from oodlink import Graph, build_model, measure, read_graph, train
from oodlink.io.writers.text_table import Table
from oodlink.learning.attribute_choice import with_useful_attributes
from oodlink.models.runtime import set_threads
from oodlink.utils.files import data_folder

MODELS, SPLITS, MOST_GAP = ("seal", "ncn", "lookalike", "pretrained"), 3, 3
# Hits@100 of NCNC, the stronger of the two models of Wang, Yang and Zhang (2024).
PUBLISHED_ON_CORA = 89.65


def hits_and_seconds(graph: Graph, name: str, metric: str) -> np.ndarray:
    """Means over the splits. The seconds are those of training and testing."""
    found = []
    for seed in range(SPLITS):
        split, started = make_split(graph, seed), time.process_time()
        model = with_useful_attributes(build_model(name), split.validation.graph, seed)
        train(model, split.train, split.validation, seed=seed)
        hits = measure(model, split.tests["test"], [metric])[metric]
        found.append((100 * hits, time.process_time() - started))
    print(name, *np.mean(found, axis=0).round(1), file=sys.stderr)
    return np.mean(found, axis=0)


def main() -> int:
    set_threads(1)
    cora, _ = hits_and_seconds(public_graph("cora"), "ncn", "hits_at_100")
    found, published = {}, {name: seal for name, (seal, _) in PUBLISHED.items()}
    for name in PUBLISHED:
        graph = read_graph(data_folder() / "seal" / f"{name}.mat")
        found[name] = np.array([hits_and_seconds(graph, m, "hits_at_50") for m in MODELS])
    found["mean"] = mean = np.mean(list(found.values()), axis=0)
    published["mean"] = float(np.mean(list(published.values())))
    rows = [
        [name, f"{published[name]:.1f}", *(f"{hits:.1f} in {took:.2g} s" for hits, took in own)]
        for name, own in found.items()
    ]
    title = f"Hits@50 (%), {SPLITS} splits, on one core of {processor()}"
    print(Table(title, ["graph", "SEAL, published", *MODELS], rows).markdown())
    print(f"Hits@100 on Cora: ncn {cora:.1f}, NCNC as published {PUBLISHED_ON_CORA}")
    return int(max(published["mean"] - mean[0, 0], PUBLISHED_ON_CORA - cora) > MOST_GAP)


if __name__ == "__main__":
    sys.exit(main())
