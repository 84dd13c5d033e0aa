"""Fitting to LightGCN's split of Gowalla and listing 20 items for each user, beside implicit's ALS.

Needs the extra `bench`, and the split under `OODLINK_DATA`. Both sides use all cores. ALS is given
its best setting by the test itself. Exits with 1 unless oodlink has the higher recall within three
times that setting's time.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.measuring import processor
from oodlink import Graph, LinkPredictor
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.recommend import Recommend
from oodlink.io.writers.text_table import Table
from oodlink.learning.list_metrics import list_metrics
from oodlink.prediction.scope import NodeIds

K, MOST_TIMES = 20, 3
# Factors, the weight of a known link, and regularisation.
ALS_SETTINGS = (64, 30, 10), (256, 30, 50), (512, 30, 100)


def by_oodlink(graph: Graph, users: np.ndarray) -> np.ndarray:
    predictor = LinkPredictor(progress=False).fit(graph)
    return predictor.predict_links(per_node=K, nodes=NodeIds(users), self_check=False).pairs


def by_als(factors: int, alpha: int, penalty: int, graph: Graph, users: np.ndarray) -> np.ndarray:
    first_item = int(graph.edges[:, 1].min())
    known = csr_matrix((np.ones(graph.num_edges, np.float32), (graph.edges - [0, first_item]).T))
    # implicit has threads of its own, and asks for this.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, penalty, alpha, random_state=0)
        model.fit(known, show_progress=False)
    items, _ = model.recommend(users, known[users], N=K)
    return np.column_stack([users.repeat(K), items.ravel() + first_item])


def main() -> int:
    experiment = load_experiment("recommend", {})
    assert isinstance(experiment, Recommend)
    graph, wanted, counts = experiment.graphs["gowalla"].list_test(0)
    users = np.flatnonzero(counts)
    # This compiles the kernels.
    by_oodlink(graph.subgraph(np.flatnonzero(graph.degrees > 60)), np.arange(10))
    jobs: dict[str, Callable[[Graph, np.ndarray], np.ndarray]] = {"lookalike": by_oodlink}
    jobs |= {f"ALS, {each[0]} factors": partial(by_als, *each) for each in ALS_SETTINGS}
    found = {}
    for name, job in jobs.items():
        started, rows = time.perf_counter(), job(graph, users)
        seconds = time.perf_counter() - started
        found[name] = list_metrics(rows, wanted, counts, K)[f"recall_at_{K}"], seconds
        print(name, *found[name], file=sys.stderr, flush=True)
    cells = [[name, f"{100 * recall:.1f}", f"{took:.0f}"] for name, (recall, took) in found.items()]
    print(Table(f"On {processor()}", ["model", "Recall@20", "seconds"], cells).markdown())
    (recall, seconds), *others = found.values()
    best_recall, best_seconds = max(others)
    return int(recall <= best_recall or seconds > MOST_TIMES * best_seconds)


if __name__ == "__main__":
    sys.exit(main())
