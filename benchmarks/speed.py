"""Every comparison of speed and memory, as a table and as `results.json` beside this file.

An argument picks the jobs whose names hold it, and `limits` picks the table of what bounds each
kernel. Exits with 1 if a target is missed.
"""

import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from benchmarks import commands, kernel_bounds
from benchmarks.measuring import Row, measure, processor
from oodlink.io.writers.text_table import Table
from oodlink.utils.files import data_folder, replacing
from oodlink.utils.source_hash import library_versions

MODULES = ("threads", "pairwise", "block_model", "node_models", "real_graphs", "reading")
RESULTS = Path(__file__).with_name("results.json")


def compared(only: str) -> Iterator[Row]:
    # Two comparisons may share a side, which is then measured once.
    measured = cache(measure)
    for module in MODULES:
        for each in import_module(f"benchmarks.comparisons.{module}").COMPARISONS:
            if only not in each.job:
                continue
            if each.needs and not (data_folder() / each.needs).exists():
                print(f"Skipped {each.job}: OODLINK_DATA lacks {each.needs}.", file=sys.stderr)
                continue
            ours = measured(each.ours, each.threads[0])
            peer = measured(each.peer, each.threads[1], each.peer_once)
            allowed = each.most_memory_ratio * max(peer.peak_bytes - peer.idle_bytes, 1)
            most_bytes = min(each.most_bytes, ours.idle_bytes + allowed)
            yield Row(each.job, ours, each.peer_name, peer, each.target, most_bytes)


def main(only: str = "") -> int:
    rows = []
    for source in (commands.rows(only), compared(only)):
        for row in source:
            rows.append(row)
            print(*row.cells(), sep=" | ", file=sys.stderr, flush=True)
    print(Table(f"On {processor()}", Row.HEADER, [row.cells() for row in rows]).markdown())
    bounds = list(kernel_bounds.bounds()) if only in "limits" else []
    if bounds:
        print(kernel_bounds.table(bounds).markdown())
    results = {
        "processor": processor(),
        "versions": library_versions(),
        "rows": [row.as_dict() for row in rows],
        "limits": [bound._asdict() for bound in bounds],
    }
    with replacing(RESULTS) as scratch:
        scratch.write_text(json.dumps(results, indent=2))
    return int(not all(row.is_met for row in rows))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
