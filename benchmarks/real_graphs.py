"""`oodlink evaluate` on six public graphs under `OODLINK_DATA`, with easy and hard negatives.

An argument limits it to the `uniform` or the `hard` ones.
"""

import sys
from typing import Any

from oodlink import evaluate, read_graph
from oodlink.io.writers.text_table import Table
from oodlink.learning.metrics import metric_title
from oodlink.learning.statistics import Estimate
from oodlink.models.runtime import set_threads
from oodlink.utils.files import data_folder

GRAPHS: dict[str, tuple[str, dict[str, Any], str]] = {
    "Cora": ("citation/cora.cites", {}, "random"),
    "Cora with its attributes": (
        "attributes/cora/edges.txt",
        {"attributes": data_folder() / "attributes/cora/features.npz"},
        "random",
    ),
    "Pubmed": ("citation/Pubmed-Diabetes.DIRECTED.cites.tab", {"columns": ("2", "4")}, "random"),
    "HuRI": ("huri/Supplementary Table 9.txt", {}, "random"),
    "ChG-Miner, bipartite": (
        "chg_miner/ChG-Miner_miner-chem-gene.tsv",
        {"bipartite": True},
        "random",
    ),
    "CollegeMsg, by time": ("collegemsg/CollegeMsg.txt", {}, "time"),
    "Gowalla": ("gowalla/gowalla.txt.gz", {}, "random"),
}
HEURISTICS = ("resource-allocation", "paths-3", "preferential-attachment")
COLUMNS = [*((name, "whole") for name in HEURISTICS), ("lookalike", "ood"), ("lookalike", "whole")]
RUNS = 3


def main(only: str = "") -> None:
    set_threads(1)
    for negatives, metric in (("uniform", "hits_at_50"), ("hard", "mrr")):
        if only not in negatives:
            continue
        rows = []
        for name, (file, options, split) in GRAPHS.items():
            if "attributes" in options and negatives == "uniform":
                continue
            graph = read_graph(data_folder() / file, **options)
            settings: dict[str, Any] = {"split": split, "negatives": negatives, "metrics": [metric]}
            found = evaluate(graph, ["lookalike", *HEURISTICS], sample=0.1, runs=RUNS, **settings)
            runs = found.results[found.results["metric"] == metric].groupby(["model", "scenario"])
            rows.append(
                [name, *(Estimate.of(runs.get_group(key)["value"]).text() for key in COLUMNS)]
            )
            print(*rows[-1], found.verdict, sep=" | ", file=sys.stderr)
        title = f"{metric_title(metric)} (%) at full size, {negatives} negatives, {RUNS} runs"
        header = ["graph", *HEURISTICS, "lookalike, trained on 10 %", "lookalike, trained on all"]
        print(Table(title, header, rows).markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
