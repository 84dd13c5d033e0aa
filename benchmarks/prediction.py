"""`predict` on public graphs under `OODLINK_DATA`, with a tenth of the edges hidden.

All unlinked pairs compete, and k is the number hidden. As in an edge list, a node that loses all
its edges is not known to the model. Exits with 1 if a target is missed.
"""

import sys

import numpy as np

from oodlink import Graph, LinkPredictor, hide_edges, read_graph
from oodlink.io.writers.text_table import Table
from oodlink.kernels.pair_keys import pair_keys
from oodlink.utils.files import data_folder
from oodlink.utils.seeding import generator

# The file, and the least precision.
GRAPHS = {
    "ChCh-Miner": ("chch_miner/ChCh-Miner_durgbank-chem-chem.tsv", 0.78),
    "Yeast": ("seal/Yeast.mat", 0.65),
    "PB": ("seal/PB.mat", 0.24),
    "USAir": ("seal/USAir.mat", 0),
    "E. coli": ("seal/Ecoli.mat", 0),
    "HuRI": ("huri/Supplementary Table 9.txt", 0),
}
MODELS = ("resource-allocation", "pretrained", "lookalike")
SPLITS, MOST_MISSTATEMENT = 3, 0.15


def hidden_tenth(graph: Graph, seed: int) -> tuple[Graph, np.ndarray, int]:
    """The observed graph, the hidden edges between its nodes, and how many were hidden."""
    observed, hidden = hide_edges(graph, 0.1, generator(seed, "hidden"))
    known = np.flatnonzero(observed.degrees)
    return observed.subgraph(known), graph.pairs_within(known, hidden), len(hidden)


def precision_and_promise(graph: Graph, model: str, seed: int) -> tuple[float, float]:
    observed, hidden, k = hidden_tenth(graph, seed)
    found = LinkPredictor(model, seed=seed).fit(observed).predict_links(top=k, self_check=False)
    return np.isin(pair_keys(found.pairs), pair_keys(hidden)).mean(), found.probabilities.mean()


def main() -> int:
    rows, is_met = [], True
    for name, (file, least) in GRAPHS.items():
        graph = read_graph(data_folder() / file)
        runs = [[precision_and_promise(graph, m, seed) for m in MODELS] for seed in range(SPLITS)]
        means = np.mean(runs, axis=0)
        precision, promised = means[-1]
        is_met &= precision >= least and abs(promised / precision - 1) <= MOST_MISSTATEMENT
        cells = (f"{found:.3f} ({stated:.3f})" for found, stated in means)
        rows.append([name, f"{round(graph.num_edges / 10):,}", *cells])
        print(*rows[-1], np.round(runs, 3)[:, -1].tolist(), file=sys.stderr, flush=True)
    title = f"Precision@k (mean stated probability), {SPLITS} splits"
    print(Table(title, ["graph", "k", *MODELS], rows).markdown())
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
