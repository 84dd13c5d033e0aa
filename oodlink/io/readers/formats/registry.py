"""The list of file formats, and the detection of a file's format from its content and name."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from oodlink.io.readers.archives import zipped_format
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.formats.adjacency import read_adjacency
from oodlink.io.readers.formats.delimited import read_delimited
from oodlink.io.readers.formats.gml import read_gml
from oodlink.io.readers.formats.graphml import read_graphml
from oodlink.io.readers.formats.json_lines import read_json_lines
from oodlink.io.readers.formats.konect import read_konect
from oodlink.io.readers.formats.matlab import read_matlab
from oodlink.io.readers.formats.matrix_market import read_matrix_market
from oodlink.io.readers.formats.numpy_archive import read_numpy_archive
from oodlink.io.readers.formats.pajek import read_pajek
from oodlink.io.readers.formats.parquet import read_parquet
from oodlink.io.readers.formats.sif import read_sif
from oodlink.io.readers.formats.workbook import read_workbook
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.text import evident_encoding
from oodlink.utils.errors import InputError, require_known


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
    "jsonl": Format(read_json_lines, "jsonl ndjson", r'\s*\{\s*"[^"]*"\s*:'),
    "mtx": Format(read_matrix_market, "mtx", r"(?i)\s*%+\s*MatrixMarket"),
    "mat": Format(read_matlab, "mat", r"MATLAB \d\.\d MAT-file"),
    "npz": Format(read_numpy_archive, "npz npy", "\x93NUMPY"),
    "gml": Format(read_gml, "gml", rf"{_NOTES}(?:(?:Creator|Version)\b.*+\s++)*+graph\s*\["),
    "graphml": Format(read_graphml, "graphml", r"(?s)\s*(<[?!].*)?<graphml\b"),
    "pajek": Format(read_pajek, "paj", rf"(?i){_NOTES}\*(vertices\s+\d|network\b)"),
    "sif": Format(read_sif, "sif"),
    "konect": Format(read_konect, "", r"\s*%\s*(sym|asym|bip)\s+[a-z]+\s*[\r\n]"),
    "adjacency": Format(read_adjacency),
}
_OTHER_KINDS = {
    r"(?i)\s*<(\?xml|!doctype|html|gexf)": "XML or HTML, but not GraphML",
    r"(?i)\s*(strict\s+)?(di)?graph\b[^\n,;]*(\n\s*+)?\{\s": "a Graphviz drawing",
    r"\s*(\[\s*[\[{]|\{\s*[\r\n])": "one JSON document, not JSON Lines",
    r"\x80[\x02-\x05]": "a pickle, which can run code",
    r"%PDF-": "a PDF document",
    r"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}


def choose_format(contents: Contents, wanted: str | None) -> str:
    if wanted is not None:
        wanted = wanted.lower().lstrip(".")
        by_extension = [k for k, known in FORMATS.items() if wanted in known.extensions.split()]
        require_known("--format", name := next(iter(by_extension), wanted), FORMATS)
        return name
    if zipped := zipped_format(contents.data):
        return zipped
    head = contents.data[:20_000]
    start = head.decode(evident_encoding(head) or "latin-1", "ignore").lstrip("\ufeff")
    start = start.replace("\r", "\n")
    for name, known in FORMATS.items():
        if known.start and re.match(known.start, start):
            return name
    for name, known in FORMATS.items():
        if name != "delimited" and contents.name.rpartition(".")[2] in known.extensions.split():
            return name
    for pattern, kind in _OTHER_KINDS.items():
        if re.match(pattern, start):
            raise InputError(
                f"it seems to be {kind}. Save the edges as a table, or use --format with one of "
                f"{', '.join(FORMATS)}."
            )
    return "delimited"
