"""Each limit in docs/input.md, met by the command line under a cap on memory and time.

One child process goes through all cases, since starting it takes longer than they do.
"""

import bz2
import gzip
import io
import json
import lzma
import resource
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import xlsxwriter

from tests.forging import (
    array_header,
    forged,
    spreadsheet,
    stored_manifest,
    unzipped,
    written,
    zipped,
)
from tests.running import PROJECT, oodlink

MIB, HUGE = 2**20, 10**12
SPARE_MEMORY, CPU_SECONDS = 2048 * MIB, 120
GRAPH = str(PROJECT / "examples" / "les_miserables.tsv")
LONG_LINE = b"a b " + b"c" * MIB + b"\n"
ENTITY = b'<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]>'

OVER_SIZE = "over the limit of 4 GiB"
OVER_UNPACKED = "MiB, the limit for a file of its size"
OVER_MEMORY = "MiB of memory, the limit for a file of its size"
OVER_LINE = "longer than the limit of 1,048,576 bytes"
OVER_NODES = "declares 1,000,000,000,000 nodes, and the limit is 50,000,000"
OVER_UNUSED = "the limit is 10,000,000 more than its edges can name"
OVER_NESTING = "more than 100 levels deep, which is the limit"
OVER_SHAPE = "and the limit is the"


def bomb(module):
    return module.compress(b"0" * MIB) * 200


def packed_four_times():
    return gzip.compress(lzma.compress(bz2.compress(zipped({"g.txt": "a b"}))))


def zip_that_declares(name, size):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, b"a b\n")
        archive.getinfo(name).file_size = size
    return packed.getvalue()


def zip_with_a_huge_dictionary():
    data = bytearray(zipped({"g.txt": "a b\n"}, zipfile.ZIP_LZMA))
    struct.pack_into("<I", data, data.index(b"g.txt") + len("g.txt") + 5, 2**32 - 1)
    return data


def sparse_tar():
    entry = tarfile.TarInfo("g.txt")
    entry.pax_headers = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(HUGE)}
    return entry.tobuf().ljust(4096, b"\0")


def workbook(far_cell="B3"):
    with xlsxwriter.Workbook(packed := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["first", "second"])
        sheet.write(far_cell, "x")
    return packed.getvalue()


def workbook_with_entities():
    members, name = unzipped(workbook()), "xl/sharedStrings.xml"
    strings = members[name].replace(b"<sst", ENTITY + b"<sst").replace(b"first", b"first&b;")
    return zipped(members | {name: strings})


def parquet(column, **options):
    table = pa.table({"source": column, "target": column})
    return written(lambda file: pq.write_table(table, file, store_schema=False, **options))


def one_long_name_in_every_row():
    return parquet(pa.DictionaryArray.from_arrays(np.zeros(10**5, np.int8), ["a" * MIB]))


def matlab(side, is_logical=False):
    """A square matrix of zeros, in a few megabytes if it is logical, and cut short if not."""
    cells, flags = side * side % 2**32, 0x209 if is_logical else 6
    head = struct.pack("<8IHH4sII", 6, 8, flags, 0, 5, 8, side, side, 1, 1, b"A", 2, cells)
    packer = zlib.compressobj()
    start, zeros = (
        packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH)
        for part in (struct.pack("<II", 14, len(head) + cells) + head, bytes(MIB))
    )
    packed = start + zeros * (cells // MIB + 1 if is_logical else 1)
    banner = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
    return banner + struct.pack("<II", 15, len(packed)) + packed


def sparse_matrix(side):
    parts = {"format": "coo", "shape": [side, side], "data": [1], "row": [0], "col": [1]}
    return written(np.savez, **parts)


def graphml_with_a_long_default():
    key = b'<key id="k" for="node"><default>' + b"x" * MIB + b"</default></key>"
    nodes = b"".join(b'<node id="%d"/>' % k for k in range(5000))
    return b"<graphml>" + key + b"<graph>" + nodes + b"</graph></graphml>"


# A file's name, what makes its bytes, and the words with which `inspect` must refuse it.
FILES = {
    "bomb.gz": (lambda: bomb(gzip), OVER_UNPACKED),
    "bomb.bz2": (lambda: bomb(bz2), OVER_UNPACKED),
    "bomb.xz": (lambda: bomb(lzma), OVER_UNPACKED),
    "bomb.zip": (lambda: zip_that_declares("g.txt", HUGE), OVER_UNPACKED),
    "bomb.tar": (sparse_tar, OVER_UNPACKED),
    "bomb.xlsx": (lambda: zip_that_declares("xl/workbook.xml", HUGE), OVER_UNPACKED),
    "bomb.ods": (lambda: zip_that_declares("content.xml", HUGE), OVER_UNPACKED),
    "bomb.npz": (lambda: zip_that_declares("edges.npy", HUGE), OVER_UNPACKED),
    "rows.parquet": (lambda: parquet(pa.nulls(17_000_000)), OVER_UNPACKED),
    "names.parquet": (one_long_name_in_every_row, OVER_UNPACKED),
    "defaults.graphml": (graphml_with_a_long_default, OVER_UNPACKED),
    "lzma.zip": (zip_with_a_huge_dictionary, OVER_MEMORY),
    "low_cell.xlsx": (lambda: workbook("Z1048576"), OVER_MEMORY),
    "far_cell.xlsx": (lambda: workbook("XFD1048576"), OVER_MEMORY),
    "repeats.ods": (lambda: spreadsheet([["a"]], repeats=16_000), OVER_MEMORY),
    "bomb.mat": (lambda: matlab(46_000, is_logical=True), OVER_MEMORY),
    "dense.mat": (lambda: matlab(23_000), "500,000,000 cells, the limit"),
    "nodes.mat": (lambda: matlab(10**8), "nodes, and the limit is 50,000,000"),
    "layers.gz": (packed_four_times, "3 layers of archives, the limit"),
    "line.csv": (lambda: LONG_LINE, OVER_LINE),
    "line.jsonl": (lambda: LONG_LINE, OVER_LINE),
    "line.sif": (lambda: LONG_LINE, OVER_LINE),
    "line.mtx": (lambda: b"%%MatrixMarket\n" + LONG_LINE, OVER_LINE),
    "line.net": (lambda: b"*Vertices 2\n" + LONG_LINE, OVER_LINE),
    "out.line": (lambda: b"% sym unweighted\n" + LONG_LINE, OVER_LINE),
    "nodes.net": (lambda: b"*Vertices %d\n" % HUGE, OVER_NODES),
    "nodes.mtx": (lambda: b"%%%%MatrixMarket coordinate\n%d 9 1\n1 2\n" % HUGE, OVER_NODES),
    "unused.mtx": (lambda: b"%%MatrixMarket coordinate\n49000000 49000000 1\n1 2\n", OVER_UNUSED),
    "unused.net": (lambda: b"*Vertices 49000000\n*Edges\n1 2\n", OVER_UNUSED),
    "out.unused": (lambda: b"% bip unweighted\n% 1 9000000 9000000\n1 2\n", OVER_UNUSED),
    "unused.npz": (lambda: sparse_matrix(49_000_000), OVER_UNUSED),
    "cells.gz": (lambda: gzip.compress(b"a,b\n" * 30 * MIB), OVER_UNPACKED),
    "deep.json": (lambda: b'{"a": ' * 10**5, OVER_NESTING),
    "entities.gexf": (lambda: ENTITY + b"<gexf>&b;</gexf>", "XML entities"),
    "out.nodes": (lambda: b"%% sym unweighted\n%% 1 %d 9\n1 2\n" % HUGE, OVER_NODES),
    "nodes.npz": (lambda: sparse_matrix(HUGE), OVER_NODES),
    "nodes.npy": (lambda: array_header((HUGE, 0)), OVER_NODES),
    "shape.npy": (lambda: array_header((HUGE, 2)), OVER_SHAPE),
    "shape.npz": (lambda: zipped({"edges.npy": array_header((HUGE, 2))}), OVER_SHAPE),
    "deep.gml": (lambda: b"graph [ " + b"a [ " * 10**5, OVER_NESTING),
    "deep.graphml": (lambda: b"<graphml>" + b"<a>" * 10**5, OVER_NESTING),
    "deep.jsonl": (lambda: b'["a", ' + b"[" * 101 + b"]" * 102, OVER_NESTING),
    "deeper.jsonl": (lambda: b"[" * 10**5, OVER_NESTING),
    "entities.graphml": (lambda: ENTITY + b"<graphml>&b;</graphml>", "XML entities"),
    "attributes.graphml": (lambda: b'<!DOCTYPE g [<!ATTLIST a b CDATA "c">]><graphml/>', "unsafe"),
    "entities.xlsx": (workbook_with_entities, "XML entities"),
}
PIPED = ["bomb.gz", "line.csv", "nodes.mtx", "deep.gml", "entities.graphml"]
# Entries of a saved model's manifest, and the words with which `score` must refuse it.
MODELS = {
    "wide model": ({"options": {"width": 10**9}}, "weights hold, which is the limit"),
    "tall model": ({"options": {"layers": HUGE}}, "limit of 1,000"),
    "deep model": ({"options": json.loads("[" * 101 + "]" * 101)}, OVER_NESTING),
}
EXPECTED = {
    **{name: words for name, (_, words) in (FILES | MODELS).items()},
    **{f"piped {name}": FILES[name][1] for name in PIPED},
    "large file": OVER_SIZE,
    "large standard input": OVER_SIZE,
    "endless standard input": "over the limit of 0.0625 GiB",
    "wide adjacency": OVER_UNPACKED,
    "large pairs": OVER_SIZE,
    "large nodes": OVER_SIZE,
    "wide nodes": OVER_UNPACKED,
    "wide pretrained": "weights hold, which is the limit",
    "large model.json": "over the limit of 64 MiB",
    "large weights.safetensors": "over the limit of 64 GiB",
    "split": OVER_NODES,
    "deep settings": OVER_NESTING,
}


def sparse_file(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def saved(name, content):
    (path := Path(name)).write_bytes(content)
    return path


def inspect_input(stream):
    with mock.patch("sys.stdin", io.TextIOWrapper(stream)):
        return oodlink("inspect", "-")


def graph_cases(large):
    for name, (make, _) in FILES.items():
        yield name, oodlink("inspect", saved(name, make()))
    for name in PIPED:
        with subprocess.Popen(["cat", name], stdout=subprocess.PIPE) as cat:
            yield f"piped {name}", inspect_input(cat.stdout)
    yield "large file", oodlink("inspect", large)
    yield "large standard input", inspect_input(large.open("rb"))
    # A pipe shows its size only as it is read, and the real limit is more than the cap.
    with mock.patch("oodlink.io.readers.size_limits.MAX_BYTES", 64 * MIB):
        yield "endless standard input", inspect_input(Path("/dev/zero").open("rb"))  # noqa: SIM115
    ragged = saved("ragged.txt", b"0 1\n" * 10**4 + b"1 " * 10**4)
    yield "wide adjacency", oodlink("inspect", ragged, "--format", "adjacency")


def list_cases(large):
    yield "large pairs", oodlink("score", GRAPH, large, "--out", "-")
    wide = saved("wide.jsonl", b"".join(b'{"%d": "Valjean"}\n' % k for k in range(5000)))
    for name, nodes in (("large nodes", large), ("wide nodes", wide)):
        yield name, oodlink("predict", GRAPH, "--top", 1, "--nodes", nodes, "--out", "-")


def folder_cases():
    def model(**changes):
        return forged("model-1-gcn", Path("model"), **changes)

    def score(folder):
        return oodlink("score", GRAPH, GRAPH, "--model", folder, "--out", "-")

    for name, (entries, _) in MODELS.items():
        yield name, score(model(**entries))
    # `pretrained` takes its width from its weights.
    empty = safetensors.numpy.save({"members.0.0.weight": np.zeros((10**9, 0), np.float32)})
    entries = {"model": "pretrained", "options": {}}
    files = {"weights.safetensors": empty}
    yield "wide pretrained", score(forged("model-1-gcn", Path("model"), files, **entries))
    for file in ("model.json", "weights.safetensors"):
        yield f"large {file}", score(sparse_file(model() / file, HUGE).parent)

    validation = stored_manifest("split-1")["validation"] | {"nodes": HUGE}
    forged("split-1", Path("splits/run-0"), validation=validation)
    settings = b'experiment = "ddi"\nruns = 1\ndata = {kind = "splits", folder = "splits"}'
    yield "split", oodlink("experiment", saved("saved.toml", settings), "--dry-run")
    yield "deep settings", oodlink("experiment", saved("deep.toml", b"a." * 2000 + b"a = 1"))


def run_all_cases():
    import torch  # noqa: F401

    # What the libraries take depends on their builds, and is not what is capped.
    memory = psutil.Process().memory_info().vms + SPARE_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    large = sparse_file(Path("large.csv"), 4 * 2**30 + 1)
    for cases in (graph_cases(large), list_cases(large), folder_cases()):
        for name, result in cases:
            print(json.dumps([name, result.returncode, result.stderr]), flush=True)


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    program = f"import sys; sys.path.append({str(PROJECT)!r}); import {__name__} as cases"
    child = subprocess.run(
        [sys.executable, "-c", f"{program}; cases.run_all_cases()"],
        cwd=tmp_path_factory.mktemp("limits"),
        capture_output=True,
        text=True,
        timeout=5 * CPU_SECONDS,
    )
    assert child.returncode == 0, f"{child.stdout[-300:]}\n{child.stderr}"
    return {name: ending for name, *ending in map(json.loads, child.stdout.splitlines())}


@pytest.mark.parametrize("case", EXPECTED)
def test_input_past_a_limit_is_refused_by_name(endings, case):
    status, message = endings[case]
    assert (status, EXPECTED[case] in message) == (2, True), message
