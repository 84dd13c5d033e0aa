"""The list of file formats, and the detection of a file's format from its content and name."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from oodlink.io.readers.archives import zipped_format
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.arrays import read_matlab, read_numpy_archive
from oodlink.io.readers.formats.delimited import read_delimited
from oodlink.io.readers.formats.gml import read_gml
from oodlink.io.readers.formats.json_files import read_json
from oodlink.io.readers.formats.konect import read_konect
from oodlink.io.readers.formats.matrices import read_adjacency
from oodlink.io.readers.formats.matrix_market import read_matrix_market
from oodlink.io.readers.formats.neighbor_lists import read_adjacency_list, read_sif
from oodlink.io.readers.formats.pajek import read_pajek
from oodlink.io.readers.formats.parquet import read_parquet
from oodlink.io.readers.formats.workbook import read_workbook
from oodlink.io.readers.formats.xml_files import read_gexf, read_graphml
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.other_formats import refuse_by_start
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.text import decoded
from oodlink.utils.errors import require_known


@dataclass(frozen=True)
class Format:
    """A file format and its reader.

    `start` is a pattern for the start of a file's text. A match counts for more than `extensions`.
    """

    read: Callable[[Contents, Request], EdgeList | Table]
    extensions: str = ""
    start: str | None = None


_NOTES = r"\s*+(?:[%#].*+\s++)*+"
FORMATS = {
    "delimited": Format(read_delimited, "csv tsv txt"),
    "xlsx": Format(read_workbook, "", "\xd0\xcf\x11\xe0"),
    "parquet": Format(read_parquet, "parquet pq", r"PAR1[\x00-\x08\x15]"),
    "jsonl": Format(read_json, "jsonl ndjson"),
    "json": Format(read_json, "json cyjs", r'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])'),
    "mtx": Format(read_matrix_market, "mtx", r"(?i)\s*%+\s*MatrixMarket"),
    "mat": Format(read_matlab, "mat", r"MATLAB \d\.\d MAT-file"),
    "npz": Format(read_numpy_archive, "npz npy", "\x93NUMPY"),
    "gml": Format(read_gml, "gml", rf"{_NOTES}(?:(?:Creator|Version)\b.*+\s++)*+graph\s*\["),
    "graphml": Format(read_graphml, "graphml", r"(?s)\s*(<[?!].*)?<graphml\b"),
    "gexf": Format(read_gexf, "gexf", r"(?s)\s*(<[?!].*)?<gexf\b"),
    "pajek": Format(read_pajek, "paj", rf"(?i){_NOTES}\*(vertices\s+\d|network\b)"),
    "sif": Format(read_sif, "sif"),
    "konect": Format(read_konect, "", r"\s*%\s*(sym|asym|bip)\s+[a-z]+\s*[\r\n]"),
    "adjlist": Format(read_adjacency_list, "adjlist"),
    "adjacency": Format(read_adjacency),
}


def choose_format(contents: Contents, wanted: str | None) -> str:
    if wanted is not None:
        wanted = wanted.lower().lstrip(".")
        by_extension = [k for k, known in FORMATS.items() if wanted in known.extensions.split()]
        require_known("--format", name := next(iter(by_extension), wanted), [*FORMATS, "triples"])
        return name
    if zipped := zipped_format(contents.data):
        return zipped
    head = contents.data[:20_000]
    # Binary formats are known by their bytes, and text in any encoding by its characters.
    starts = [text.replace("\r", "\n") for text in (head.decode("latin-1"), decoded(head)[0])]
    for name, known in FORMATS.items():
        if known.start and any(re.match(known.start, start) for start in starts):
            return name
    for name, known in FORMATS.items():
        if name != "delimited" and contents.name.rpartition(".")[2] in known.extensions.split():
            return name
    for start in starts:
        refuse_by_start(start)
    return "delimited"
