"""From how many edges on does a `lookalike` that is fitted on the spot beat `pretrained`?

Small graphs are cut from public ones under `OODLINK_DATA` by random walk. A fifth of each one's
edges is hidden, and ranked against five times as many uniform non-edges.
"""

import sys
from collections import defaultdict

import numpy as np

from oodlink import Graph, LinkTask, build_model, hide_edges, measure, read_graph, train
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.negative_pool import NegativePool
from oodlink.data.samplers import sample_nodes
from oodlink.data.training_tasks import training_tasks
from oodlink.io.writers.text_table import Table
from oodlink.learning.statistics import Estimate
from oodlink.models.runtime import set_threads
from oodlink.utils.files import data_folder
from oodlink.utils.seeding import generator

GRAPHS = {
    "Cora": "citation/cora.cites",
    "Caltech": "facebook100/socfb-Caltech36.mtx",
    "ChG-Miner": "chg_miner/ChG-Miner_miner-chem-gene.tsv",
    "CollegeMsg": "collegemsg/CollegeMsg.txt",
    "HuRI": "huri/Supplementary Table 9.txt",
}
RUNS_BY_EDGES = {30: 4, 60: 4, 125: 4, 250: 3, 500: 3, 1000: 2, 2000: 2}


def piece_of(graph: Graph, edges: int, seed: int) -> Graph:
    """The first sample, in steps of a tenth more nodes, that has this many edges."""
    nodes = 12.0
    while True:
        chosen = sample_nodes(graph, nodes / graph.num_nodes, "walk", generator(seed, edges))
        if (piece := graph.subgraph(chosen)).num_edges >= edges:
            return piece
        nodes *= 1.1


def precisions(graph: Graph, seed: int) -> list[float]:
    """The average precision of `pretrained`, and of a `lookalike` that is fitted as `fit` does."""
    rng, pool = generator(seed, "split"), NegativePool(graph)
    observed, hidden = hide_edges(graph, 0.2, rng)
    test = LinkTask(observed, hidden, pool.uniform(min(5 * len(hidden), pool.available()), rng))
    # As for a user, the hidden edges and the test's non-edges are all just unlinked pairs.
    tasks = training_tasks(observed, NegativePool(observed), RANDOM, rng)
    train(fitted := build_model("lookalike"), *tasks, seed=seed)
    return [
        measure(model, test, ["average_precision"])["average_precision"]
        for model in (build_model("pretrained"), fitted)
    ]


def main() -> None:
    set_threads(1)
    found: dict[int, list[list[float]]] = defaultdict(list)
    for name, file in GRAPHS.items():
        graph = read_graph(data_folder() / file, bipartite=name == "ChG-Miner")
        print(name, file=sys.stderr)
        for edges, runs in RUNS_BY_EDGES.items():
            found[edges] += [precisions(piece_of(graph, edges, run), run) for run in range(runs)]
    rows = []
    for edges, results in found.items():
        pretrained, fitted = np.transpose(results)
        columns = (Estimate.of(runs).text() for runs in (pretrained, fitted, pretrained - fitted))
        rows.append([f"{edges:,}", str(len(results)), *columns])
    header = ["edges", "graphs", "pretrained", "lookalike", "difference"]
    print(Table("Average precision (%)", header, rows).markdown())


if __name__ == "__main__":
    main()
