"""Reading an edge list of ten million rows with text names."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.comparisons import Comparison, Job
from oodlink import read_graph
from oodlink.data.synthetic.blocks import degree_corrected_blocks
from oodlink.utils.files import replacing

_MEAN_DEGREE, _COMMUNITY_SIZE = 20, 200


def generated_file(edges: int) -> Path:
    """A sparse graph with communities and hubs, in shuffled rows. It is made once."""
    path = Path(tempfile.gettempdir()) / "oodlink-benchmarks" / f"edges-{edges}.csv"
    if not path.exists():
        rng, nodes = np.random.default_rng(0), 2 * edges // _MEAN_DEGREE
        graph = degree_corrected_blocks(
            nodes, 3 * edges // 2, rng, blocks=nodes // _COMMUNITY_SIZE, spread=0.6
        )
        # Half as many again were drawn, since some draws repeat.
        names = pa.array([f"gene_{number}" for number in rng.permutation(nodes)])
        ends = [
            names.take(end)
            for end in graph.edges[rng.choice(graph.num_edges, edges, replace=False)].T
        ]
        plain = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        with replacing(path) as scratch, scratch.open("wb") as file:
            file.write(b"source,target\n")
            pyarrow.csv.write_csv(pa.table(ends, ["source", "target"]), file, plain)
    return path


def generated_events(events: int) -> Path:
    """Half as many edges as events. Each begins within 150 days, and some recur soon after."""
    path = generated_file(events // 2).with_name(f"events-{events}.csv")
    if not path.exists():
        rng, edges = np.random.default_rng(0), pyarrow.csv.read_csv(generated_file(events // 2))
        again = rng.integers(len(edges) // 5, size=events - len(edges))
        days = rng.uniform(0, 150, len(edges))
        days = np.append(days, (days[again] + rng.exponential(10, len(again))) % 150)
        rows = edges.take(np.append(np.arange(len(edges)), again))
        times = pa.array((1.7e9 + 86_400 * days).astype(np.int64))
        with replacing(path) as scratch:
            pyarrow.csv.write_csv(rows.append_column("time", times), scratch)
    return path


def generated_triples(count: int) -> Path:
    """Twenty relations. Five nodes each have a hundredth of the links, or 20,000 of 2 million."""
    path = generated_file(count).with_name(f"triples-{count}.tsv")
    if not path.exists():
        rng, edges = np.random.default_rng(0), pd.read_csv(generated_file(count))
        sources, targets = (edges.iloc[:, end].to_numpy(object) for end in (0, 1))
        nodes, kinds = np.unique(sources, return_inverse=True)
        relations = kinds % 4 * 5 + rng.integers(5, size=count)
        for hub, rows in enumerate(np.arange(count // 20).reshape(5, -1)):
            sources[rows], targets[rows] = rng.choice(nodes, len(rows), replace=False), f"hub_{hub}"
            relations[rows] = hub
        table = pd.DataFrame({"source": sources, "relation": relations, "target": targets})
        with replacing(path) as scratch:
            table.to_csv(scratch, sep="\t", index=False)
    return path


def _reading() -> Job:
    path = generated_file(10_000_000)
    return lambda: read_graph(path)


def _pandas_reading() -> Job:
    path = generated_file(10_000_000)

    def read() -> object:
        table = pd.read_csv(path)
        return pd.factorize(pd.concat([table["source"], table["target"]], ignore_index=True))

    return read


COMPARISONS = [
    Comparison(
        job="reading 10 million edges with text names",
        ours=_reading,
        peer_name="pandas read_csv and factorize",
        peer=_pandas_reading,
        target=1,
        most_memory_ratio=1.3,
    )
]
