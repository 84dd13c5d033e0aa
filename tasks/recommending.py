"""The tasks of the experiment `recommend`."""

from pathlib import Path
from typing import Any

import numpy as np

from oodlink.experiments.planning import Plan
from oodlink.experiments.recommend import UsersAndItems
from oodlink.io.storage.graphs import save_graph
from oodlink.learning.list_metrics import list_metrics
from oodlink.ops.cache import Entry, cached, timed
from oodlink.ops.runners.graph_entries import graph_in
from oodlink.ops.runners.step import running_model, step
from oodlink.prediction.predictor import LinkPredictor
from oodlink.prediction.scope import NodeIds


@step
def store_list_test(setting: UsersAndItems, seed: int) -> Entry:
    def make(folder: Path) -> None:
        graph, wanted, counts = setting.list_test(seed)
        save_graph(graph, folder / "graph.npz")
        np.savez(folder / "test.npz", wanted=wanted, counts=counts)

    return cached("list-tests", [setting.identity(), seed], make)


@step
def measure_lists(model: str, test: Entry, k: int, seed: int, plan: Plan) -> Entry:
    """The entry holds the `metrics`."""

    def make(folder: Path) -> dict[str, Any]:
        with np.load(test.folder / "test.npz") as arrays:
            wanted, counts = arrays["wanted"], arrays["counts"]
        device, users = plan.runtime.device, NodeIds(np.flatnonzero(counts))
        with running_model(model, seed):
            predictor = LinkPredictor(model, seed=seed, device=device, progress=False)
            predictor.fit(graph_in(test))
            found = predictor.predict_links(per_node=k, nodes=users, self_check=False)
        return {"metrics": list_metrics(found.pairs, wanted, counts, k)}

    return cached("lists", [model, test.key, k, seed, plan.identity()], timed(make))
