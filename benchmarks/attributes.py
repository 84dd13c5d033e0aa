"""What `LinkPredictor` makes of node attributes on public graphs under `OODLINK_DATA`.

An argument picks `cora`, `probabilities`, `text` or `cost`. Exits with 1 if a target is missed.
"""

import gzip
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import measure, processor
from oodlink import Graph, LinkPredictor, LinkTask, evaluate, hide_edges, read_graph
from oodlink import measure as measure_task
from oodlink.data.holdouts.whole_nodes import hide_nodes, marked_as_new, rival_links
from oodlink.data.negative_pool import NegativePool
from oodlink.experiments.attributes.settings import WithAttributes
from oodlink.experiments.loading import load_experiment
from oodlink.io.readers.reading import read_source
from oodlink.io.writers.text_table import Table
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.statistics import Estimate
from oodlink.prediction.result import Prediction
from oodlink.prediction.scope import NodeIds
from oodlink.utils.files import data_folder
from oodlink.utils.resources import available_cores
from oodlink.utils.seeding import generator

CORA_RUNS, LEAST_HITS, LEAST_AUC = 10, 0.915, 0.925
RUNS, ROWS_PER_NODE, MOST_ERROR = 3, 10, 0.15
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MOST_SLOWDOWN, MOST_BYTES = 2, 8 * 10**9
NODES, WIDTH, LINKS_PER_NODE, GROUPS = 1_000_000, 128, 5, 5000


def public_graph(name: str) -> Graph:
    preset = load_experiment("attributes")
    assert isinstance(preset, WithAttributes)
    return read_source(preset.graphs[name].graph, preset.graphs[name].read).graph


def cora() -> bool:
    """Edges are split 70/10/20, and the model is given the 70 alone."""
    graph, hits, areas = public_graph("cora"), [], []
    for run in range(CORA_RUNS):
        observed, hidden = hide_edges(graph, 0.3, rng := generator(run, "cora"))
        positives = hidden[: round(0.2 * graph.num_edges)]
        task = LinkTask(observed, positives, NegativePool(graph).uniform(len(positives), rng))
        hits.append(_fitted_and_measured(task, run, "hits_at_100"))
        new = hide_nodes(graph, 0.1, rng)
        task = LinkTask(
            marked_as_new(new), new.positives, rival_links(graph, new, new.positives, rng)
        )
        areas.append(_fitted_and_measured(task, run, "auc"))
    cells = [Estimate.of(np.array(values)).text() for values in (hits, areas)]
    header = ["Hits@100 on hidden links", "AUC on new nodes"]
    print(Table(f"Cora, in per cent, over {CORA_RUNS} splits", header, [cells]).markdown())
    return bool(np.mean(hits) >= LEAST_HITS and np.mean(areas) >= LEAST_AUC)


def _fitted_and_measured(task: LinkTask, seed: int, metric: str) -> float:
    return measure_task(LinkPredictor(seed=seed).fit(task.graph).model_, task, [metric])[metric]


def probabilities() -> bool:
    """The target holds where the probabilities' assumptions do, which is the first two columns."""
    preset, rows, is_met = load_experiment("attributes"), [], True
    assert isinstance(preset, WithAttributes)
    for name in preset.graphs:
        graph = public_graph(name)
        linked, new_with_gaps = np.sum([_with_nodes_hidden(graph, r, 0.1) for r in range(RUNS)], 0)
        [new] = np.sum([_with_nodes_hidden(graph, r, 0) for r in range(RUNS)], 0)
        is_met &= all(abs(stated / hits - 1) <= MOST_ERROR for stated, hits in (linked, new))
        sums = linked, new, new_with_gaps
        rows.append(
            [name, *(f"{s:,.0f} for {n:,.0f} ({100 * (s / n - 1):+.0f} %)" for s, n in sums)]
        )
    header = ["graph", "linked nodes", "new nodes", "new nodes, if the others lack a tenth too"]
    print(Table(f"Stated for actual hits, summed over {RUNS} runs", header, rows).markdown())
    return is_met


def _with_nodes_hidden(graph: Graph, run: int, share_of_links: float) -> Any:
    """The stated and the actual hits of the other nodes' hidden links, if any, and of new nodes."""
    new = hide_nodes(graph, 0.1, rng := generator(run, "stated hits"))
    observed, hidden = hide_edges(new.observed, share_of_links, rng)
    predictor = LinkPredictor(seed=run).fit(marked_as_new(new._replace(observed=observed)))
    ask = partial(predictor.predict_links, self_check=False)
    found = [_stated_and_hits(ask(top=len(hidden)), hidden)] if len(hidden) else []
    of_new = ask(per_node=ROWS_PER_NODE, nodes=NodeIds(new.nodes))
    return np.array([*found, _stated_and_hits(of_new, new.positives)])


def _stated_and_hits(found: Prediction, hidden: np.ndarray) -> tuple[float, int]:
    return found.probabilities.sum(), np.isin(pair_keys(found.pairs), pair_keys(hidden)).sum()


def text() -> bool:
    """It needs the extra `text`. Both readings hide the same links, so the gain is paired."""
    folder, rows = data_folder() / "attributes", []
    abstracts = gzip.decompress((folder / "cora_text/data.txt.gz").read_bytes()).decode()
    pages = pd.read_csv(folder / "facebook_pages/facebook_target.csv.gz")
    sources = {
        "Cora's abstracts": (
            folder / "cora_text/graph.txt",
            pd.DataFrame(enumerate(abstracts.splitlines()), columns=["id", "abstract"]),
        ),
        "Facebook's page names": (
            folder / "facebook_pages/facebook_edges.csv.gz",
            pages[["id", "page_name"]],
        ),
    }
    for name, (edges, table) in sources.items():
        graphs = [read_graph(edges, attributes=table, text_model=m) for m in (None, TEXT_MODEL)]
        for split, metric in (("random", "hits_at_50"), ("nodes", "auc")):
            found = [evaluate(g, ["lookalike"], sample=1, split=split, runs=RUNS) for g in graphs]
            plain, embedded = (
                e.results.loc[e.results["metric"] == metric, "value"].to_numpy() for e in found
            )
            cells = (Estimate.of(v).text() for v in (plain, embedded, embedded - plain))
            rows.append([name, split, metric, *cells])
    header = ["text", "split", "metric", "TF-IDF", "with the text model", "gain"]
    print(Table(f"In per cent, over {RUNS} runs", header, rows).markdown())
    return True


def cost() -> bool:
    """Each job reads its files, fits, and lists the top 1,000 with their reasons."""
    cores, folder = available_cores(), data_folder() / "attributes/coauthor_cs"
    jobs: dict[str, tuple[Path, Path | None]] = {
        "Coauthor CS": (folder / "edges.txt.gz", None),
        "Coauthor CS, with attributes": (folder / "edges.txt.gz", folder / "features.npz"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        jobs[f"{NODES:,} nodes with {WIDTH} numbers"] = _large_graph(Path(scratch))
        found = [measure(partial(_prediction, *job), cores, once=True) for job in jobs.values()]
    rows = [
        [name, f"{each.seconds:.0f}", f"{each.peak_bytes / 1e9:.1f}"]
        for name, each in zip(jobs, found, strict=True)
    ]
    print(Table(f"On {cores} cores of {processor()}", ["job", "seconds", "GB"], rows).markdown())
    plain, described, large = found
    return described.seconds <= MOST_SLOWDOWN * plain.seconds and large.peak_bytes <= MOST_BYTES


def _prediction(edges: Path, table: Path | None) -> Callable[[], object]:
    # The first call of a kernel compiles or loads it.
    LinkPredictor().fit(public_graph("cora")).predict_links(top=10, search="candidates").head()
    predictor = LinkPredictor()
    return lambda: predictor.fit(read_graph(edges, attributes=table)).predict_links(top=1000).links


def _large_graph(folder: Path) -> tuple[Path, Path]:
    """Nodes link mostly within small groups, and have noisy copies of their group's numbers."""
    rng, size = np.random.default_rng(0), NODES // GROUPS
    numbers = rng.standard_normal((NODES, WIDTH), np.float32)
    numbers += rng.standard_normal((GROUPS, WIDTH), np.float32).repeat(size, axis=0)
    sources = np.arange(NODES).repeat(LINKS_PER_NODE)
    near = sources // size * size + rng.integers(size, size=len(sources))
    targets = np.where(rng.random(len(sources)) < 0.8, near, rng.integers(NODES, size=len(sources)))
    pd.DataFrame({"source": sources, "target": targets}).to_parquet(
        edges := folder / "edges.parquet"
    )
    np.save(table := folder / "numbers.npy", numbers)
    return edges, table


def main(only: str = "") -> int:
    jobs = cora, probabilities, text, cost
    return int(not all([job() for job in jobs if only in job.__name__]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
