"""`fit`, and `predict` for 100,000 nodes, on a generated graph with 100 million edges.

An argument gives other millions of edges. Exits with 1 if a command takes more than 12 GB.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.commands import PROGRAM, run
from benchmarks.measuring import processor
from oodlink.io.writers.text_table import Table
from oodlink.utils.resources import available_cores

MOST_BYTES, LISTED_NODES = 12 * 10**9, 100_000
_MEAN_DEGREE, _COMMUNITY_SIZE, _ROWS_AT_ONCE = 20, 200, 10**6


def write_graph(path: Path, rows: int) -> int:
    """Four in five rows stay in a community. Degrees are log-normal. Returns the nodes."""
    rng, nodes = np.random.default_rng(0), 2 * rows // _MEAN_DEGREE
    names, ends = rng.permutation(nodes), np.cumsum(rng.lognormal(0, 0.8, nodes))
    bounds = np.append(0, ends[_COMMUNITY_SIZE - 1 :: _COMMUNITY_SIZE])
    schema = pa.schema({"source": pa.int64(), "target": pa.int64()})
    with pyarrow.csv.CSVWriter(path, schema) as writer:
        for _ in range(rows // _ROWS_AT_ONCE):
            first, anywhere, within = rng.random((3, _ROWS_AT_ONCE))
            sources = np.searchsorted(ends, np.sort(first) * ends[-1])
            low, high = (bounds[sources // _COMMUNITY_SIZE + step] for step in (0, 1))
            is_near = rng.random(_ROWS_AT_ONCE) < 0.8
            places = np.where(is_near, low + within * (high - low), anywhere * ends[-1])
            writer.write(
                pa.table([names[sources], names[np.searchsorted(ends, places)]], schema=schema)
            )
    return nodes


def main(millions: str = "100") -> int:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OODLINK_HOME"] = scratch
        graph, listed, model = (str(Path(scratch, n)) for n in ("edges.csv", "nodes.txt", "model"))
        # A few rows repeat an edge.
        nodes = write_graph(Path(graph), int(1.13e6 * int(millions)) // 10**6 * 10**6)
        np.savetxt(listed, np.arange(min(LISTED_NODES, nodes)), "%d")
        rows = ["--per-node", "10", "--nodes", listed, "--skip-unknown", "--out", "links.parquet"]
        commands = {
            "inspect, which parses the file": ["inspect", graph],
            "inspect again, which maps it": ["inspect", graph],
            "fit": ["fit", graph, "--out", model],
            "predict": ["predict", graph, "--model", model, *rows],
        }
        found = {}
        for name, words in commands.items():
            found[name] = run([PROGRAM, *words])
            print(name, found[name].text(), file=sys.stderr)
        sizes = json.loads(next(Path(scratch).rglob("graph.json")).read_text())
    title = f"{sizes['nodes']:,} nodes and {sizes['edges']:,} edges"
    cells = [[name, f"{m.seconds:,.0f}", f"{m.peak_bytes / 1e9:.1f}"] for name, m in found.items()]
    title += f", on {available_cores()} cores of {processor()}"
    print(Table(title, ["command", "seconds", "GB"], cells).markdown())
    return int(max(each.peak_bytes for each in found.values()) > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
