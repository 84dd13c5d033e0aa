"""`lookalike` on ogbl-ddi's own test, trained on all drugs and on the first 427.

It is measured as `train` leaves it, and as `fit` does, which also fine-tunes. Needs the data set
under `OODLINK_DATA`. Exits with 1 if the better of the two by validation misses its target.
"""

import sys

import numpy as np

from oodlink import Graph, LinkModel, LinkPredictor, build_model, measure
from oodlink.io.readers.ogb_ddi import find_ddi, read_official_split
from oodlink.io.writers.text_table import Table
from oodlink.learning.fitting import Fitting

# By the number of drugs that are trained on.
TARGETS = {427: 70, 4267: 83}
SEEDS = 3


def trained(graph: Graph, seed: int, is_tuned: bool) -> LinkModel:
    if is_tuned:
        return LinkPredictor(seed=seed, progress=False).fit(graph).model_
    return Fitting(seed=seed).trained(build_model("lookalike"), graph)


def main() -> int:
    official, rows, is_met = read_official_split(find_ddi()), [], True
    tasks = official.validation, official.test
    for drugs, target in TARGETS.items():
        graph, means = official.test.graph.subgraph(np.arange(drugs)), []
        for is_tuned in (False, True):
            models = (trained(graph, seed, is_tuned) for seed in range(SEEDS))
            hits = [[measure(m, t, ["hits_at_20"])["hits_at_20"] for t in tasks] for m in models]
            means.append((100 * np.mean(hits, axis=0)).tolist())
            rows.append(
                [f"{drugs:,}", "yes" if is_tuned else "no", *map("{:.1f}".format, means[-1])]
            )
            print(*rows[-1], file=sys.stderr, flush=True)
        is_met &= max(means)[1] >= target
    header = ["drugs trained on", "fine-tuned", "validation", "test"]
    print(Table(f"Hits@20 (%), {SEEDS} seeds", header, rows).markdown())
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
