"""What relations and weights add on public graphs under `OODLINK_DATA`.

An argument picks `hetionet` or `weights`. Exits with 1 if a target is missed.
"""

import sys
from typing import Any

import numpy as np

from oodlink import LinkPredictor, evaluate, read_graph
from oodlink.graph.links import links_within, undirected, without_links
from oodlink.io.writers.text_table import Table
from oodlink.kernels.pair_keys import pair_keys
from oodlink.learning.statistics import Estimate
from oodlink.prediction.scope import NodeIds
from oodlink.utils.files import data_folder
from oodlink.utils.seeding import generator

ROWS, RUNS, LEAST_RATIO, MOST_ERROR = 100, 3, 1.5, 0.25
WEIGHTED = {
    "USAir": ("seal/USAir.txt", "3"),
    "STRING": ("string/string_interactions.tsv", "combined_score"),
}
WEIGHTED_RUNS, METRICS = 10, ("hits_at_50", "average_precision")


def hetionet() -> bool:
    """A tenth of `CtD` is hidden. Without relations, the model is told the kinds in two ways."""
    whole = read_graph(data_folder() / "typed/hetionet/edges.sif.gz", format="triples")
    assert whole.arcs is not None
    rows, treats = whole.arcs.rows, (whole.arcs.relations or ()).index("CtD")
    sums = np.zeros(5)
    for run in range(RUNS):
        hidden = generator(run, "CtD").permutation(own := rows[rows[:, 2] == treats])[
            : len(own) // 10
        ]
        graph = without_links(whole, hidden)
        kept = np.flatnonzero(graph.degrees)
        graph, hidden = graph.subgraph(kept), links_within(graph, kept, hidden)
        assert graph.arcs is not None
        typed = (
            LinkPredictor(seed=run)
            .fit(graph)
            .predict_links(top=ROWS, relation="CtD", self_check=False)
        )
        plain = LinkPredictor(seed=run).fit(undirected(graph))
        drugs, diseases = (
            np.flatnonzero(graph.arcs.kinds == k) for k in graph.arcs.end_kinds[treats]
        )
        of_diseases = plain.predict_links(top=ROWS, nodes=NodeIds(diseases), self_check=False).pairs
        pairs = np.stack(np.meshgrid(drugs, diseases), axis=-1).reshape(-1, 2)
        pairs = pairs[~graph.has_edges(pairs)]
        of_kinds = pairs[np.argsort(-plain.decision_function(NodeIds(pairs)))[:ROWS]]
        hits = (
            np.isin(pair_keys(p), pair_keys(hidden)).sum()
            for p in (typed.pairs, of_diseases, of_kinds)
        )
        sums += [len(hidden), typed.probabilities.sum(), *hits]
    header = [
        "hidden",
        "stated",
        "with relations",
        "without, of diseases",
        "without, of drug and disease",
    ]
    title = f"Hetionet's CtD: hits in the top {ROWS}, summed over {RUNS} runs"
    print(Table(title, header, [[f"{value:.0f}" for value in sums]]).markdown())
    _, stated, own, *others = sums
    return bool(own >= LEAST_RATIO * max(others) and abs(stated - own) <= MOST_ERROR * own)


def weights() -> bool:
    """Both readings hide the same edges, so the gain is paired."""
    rows, is_met = [], True
    for name, (file, column) in WEIGHTED.items():
        readings: list[dict[str, Any]] = [{}, {"weighted": True, "weight_column": column}]
        graphs = [read_graph(data_folder() / file, **options) for options in readings]
        found = [evaluate(g, ["lookalike"], sample=1, runs=WEIGHTED_RUNS).results for g in graphs]
        for metric in METRICS:
            without, used = (
                part.loc[part["metric"] == metric, "value"].to_numpy() for part in found
            )
            rows.append(
                [
                    name,
                    metric,
                    *(Estimate.of(v).text(100, 2) for v in (without, used, used - without)),
                ]
            )
            is_met &= bool(used.mean() >= without.mean())
    header = ["graph", "metric", "unweighted", "weighted", "gain"]
    print(Table(f"In per cent, over {WEIGHTED_RUNS} runs", header, rows).markdown())
    return is_met


def main(only: str = "") -> int:
    return int(not all([job() for job in (hetionet, weights) if only in job.__name__]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
