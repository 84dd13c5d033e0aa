"""How many of an exact search's hits the candidates keep, for ten rows per node of Gowalla.

A tenth of the edges is hidden, and the nodes are a sample of those that lost one. Needs the graph
under `OODLINK_DATA`. Exits with 1 if the target is missed.
"""

import sys

import numpy as np

from benchmarks.prediction import hidden_tenth
from oodlink import LinkPredictor, read_graph
from oodlink.graph.pairs import choose_rows
from oodlink.utils.files import data_folder
from oodlink.utils.seeding import generator

NODES, ROWS_PER_NODE, LEAST_KEPT = 100, 10, 0.95


def main() -> int:
    observed, hidden, _ = hidden_tenth(read_graph(data_folder() / "gowalla/gowalla.txt.gz"), 0)
    assert observed.names is not None
    nodes = observed.names[choose_rows(np.unique(hidden), NODES, generator(0, "nodes"))]
    wanted = set(map(tuple, np.concatenate([hidden, hidden[:, ::-1]]).tolist()))
    predictor, rows = LinkPredictor().fit(observed), {}
    for search in ("candidates", "exact"):
        found = predictor.predict_links(
            per_node=ROWS_PER_NODE, nodes=nodes, search=search, self_check=False
        )
        rows[search] = set(map(tuple, found.pairs.tolist()))
    exact_hits = rows["exact"] & wanted
    kept = exact_hits & rows["candidates"]
    print(f"For {NODES} nodes, an exact search has {len(exact_hits)} hits.")
    print(f"The candidates keep {len(kept)} of them, and have {len(rows['candidates'] & wanted)}.")
    print(f"The two lists share {len(rows['exact'] & rows['candidates'])} of {len(found)} rows.")
    return int(len(kept) < LEAST_KEPT * len(exact_hits))


if __name__ == "__main__":
    sys.exit(main())
