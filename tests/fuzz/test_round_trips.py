"""A graph with awkward names reads back the same, or with a refusal or a warning."""

import csv
import io
import json
import re
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink.io.readers.reading import read_graph, read_source
from oodlink.io.readers.tables.splitting import BLANKS, split_line, split_rows
from oodlink.io.readers.text import split_lines
from oodlink.io.writers import write_table
from oodlink.utils.errors import InputError
from tests.fuzz.damage import fuzzing

PIECES = [*"ab07 ,;|\t\n\"'#%*=-.&<[]{}\\é\xa0\u3000", "//", "NA", "source", "1e3", "&amp;", " # "]


def graphs(without=""):
    pieces = st.sampled_from([piece for piece in PIECES if set(piece).isdisjoint(without)])
    names = st.lists(pieces, min_size=1, max_size=4).map(
        lambda parts: "".join(parts).strip() or "x"
    )
    pairs = st.lists(names, min_size=2, max_size=2, unique=True)
    return st.lists(pairs, min_size=1, max_size=6)


def names_of(pairs):
    return sorted({name for pair in pairs for name in pair})


def as_delimited(separator):
    def write(pairs):
        text = io.StringIO()
        for pair in [("source", "target"), *pairs]:
            # The manual asks for quotes around a name like a comment, and explains the apostrophe.
            is_marked = any(name.startswith(("#", "%", "//", "{")) for name in pair)
            is_split = separator == BLANKS and any("\t" in name for name in pair)
            quoting = csv.QUOTE_ALL if is_marked or is_split else csv.QUOTE_MINIMAL
            guarded = [re.sub(r"^(?='+[=+@-])", "'", name) for name in pair]
            csv.writer(text, delimiter=separator, quoting=quoting).writerow(guarded)
        return text.getvalue()

    return write


def as_json_lines(pairs):
    return "".join(json.dumps(pair, ensure_ascii=False) + "\n" for pair in pairs)


def as_gml(pairs):
    names = names_of(pairs)
    labels = [name.replace("&", "&amp;").replace('"', "&quot;") for name in names]
    nodes = [f'node [ id {k} label "{label}" ]' for k, label in enumerate(labels)]
    edges = [f"edge [ source {names.index(a)} target {names.index(b)} ]" for a, b in pairs]
    return "\n".join(["graph [", *nodes, *edges, "]"])


def as_graphml(pairs):
    nodes = [f"<node id={quoteattr(name)}/>" for name in names_of(pairs)]
    edges = [f"<edge source={quoteattr(a)} target={quoteattr(b)}/>" for a, b in pairs]
    return "".join(["<graphml><graph>", *nodes, *edges, "</graph></graphml>"])


def as_pajek(pairs):
    names = names_of(pairs)
    nodes = [f'{k} "{name}" 0.5 0.5' for k, name in enumerate(names, 1)]
    edges = [f"{names.index(a) + 1} {names.index(b) + 1}" for a, b in pairs]
    return "\n".join([f"*Vertices {len(names)}", *nodes, "*Edges", *edges])


def as_sif(separator):
    return lambda pairs: "".join(separator.join([a, "pp", b]) + "\n" for a, b in pairs)


# Each has its writer, and the characters that the format cannot hold in a name.
DIALECTS = {
    "comma.csv": (as_delimited(","), ""),
    "semicolon.csv": (as_delimited(";"), ""),
    "tab.tsv": (as_delimited("\t"), ""),
    "blanks.txt": (as_delimited(BLANKS), ""),
    "g.jsonl": (as_json_lines, ""),
    "g.gml": (as_gml, ""),
    "g.graphml": (as_graphml, ""),
    "g.net": (as_pajek, '"\n'),
    "tab.sif": (as_sif("\t"), '"\n\t#'),
    "blanks.sif": (as_sif(" "), '"\n\t# '),
}


def named_edges(graph):
    return set(map(frozenset, graph.names[graph.edges]))


@pytest.mark.parametrize("name", DIALECTS)
@fuzzing(8)
@given(data=st.data())
def test_what_others_write_is_never_misread_in_silence(tmp_path, name, data):
    write, impossible = DIALECTS[name]
    pairs = data.draw(graphs(without=impossible))
    (tmp_path / name).write_bytes(write(pairs).encode())
    with suppress(InputError):
        read = read_source(tmp_path / name)
        assert read.report.warnings or named_edges(read.graph) == set(map(frozenset, pairs))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
@fuzzing(5)
@given(pairs=graphs())
def test_what_oodlink_writes_is_always_read_back(tmp_path, suffix, pairs):
    sources, targets = zip(*pairs, strict=True)
    write_table({"source": sources, "target": targets}, path := tmp_path / f"links{suffix}")
    assert named_edges(read_graph(path)) == set(map(frozenset, pairs))


@fuzzing(40)
@given(st.text('a" ,\t\xa0\x0c\x1f\x85', max_size=10), st.sampled_from([",", "\t", BLANKS]))
def test_a_line_is_cut_alike_alone_and_among_others(line, separator):
    if (cells := split_line(line, separator)) is not None:
        rows = split_rows(split_lines(line.encode() + b"\n"), separator, quoted=True)
        assert rows.row(0) == cells or not any(rows.row(0) + cells)
