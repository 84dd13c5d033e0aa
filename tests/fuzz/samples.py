"""Small sound files of every format, which the fuzzers then damage."""

import bz2
import gzip
import lzma
import tarfile
from functools import cache

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from tests.forging import spreadsheet, written, zipped

TEXTS = {
    "plain.txt": "a b\nb c\nc d\nd a\n",
    "titled.csv": 'Links, March\n\nsource,target,weight,date\na,"b, c",0.5,2024-01-31\n'
    '"b, c","d ""e""",2,2024-02-01\nsource,target,weight,date\n\'=f,a,1,2024-02-02\n',
    "excel.csv": "sep=;\r\nid;gene1;gene2;score;time\r\n1;x;y;0,5;31.01.2024\r\n"
    "2;y;Zoë;1.234,5;01.02.2024\r\n3;Zoë;x;7;3 Mar 2024\r\n",
    "snap.tsv": "# A graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n% more\n2\t0\n",
    "wide.txt": "1|p|u|v|3\n2|p|v|w|4\n3|p|w|u|5\n4|q|u|z|6\n",
    "networkx.txt": "a b {'weight': 1}\nb c {}\nc #d # last\n#d a\n",
    "matrix.csv": ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n",
    "objects.jsonl": '{"source": "a", "target": 7.0, "time": 1}\n\n'
    '{"source": 7, "target": "c", "time": 2, "weight": [1]}\n',
    "arrays.jsonl": '["a", "b", 1]\n["b", "c", 2]\n',
    "sparse.mtx": "%%MatrixMarket matrix coordinate real general\n% c\n3 4 2\n1 2 1.5\n3 4 0.5\n",
    "dense.mtx": "%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n",
    "g.gml": 'Creator "x"\ngraph [\n node [ id 1 label "a &amp; b" bipartite 0 ]\n'
    ' node [ id 2 label "c" bipartite 1 graphics [ x 1 ] ]\n'
    " edge [ source 1 target 2 weight 2 time 5 ]\n]\n",
    "g.graphml": '<?xml version="1.0" encoding="latin-1"?><graphml><key id="w" for="edge" '
    'attr.name="weight"><default>1</default></key><graph><node id="a"><data key="label">A</data>'
    '</node><node id="b"/><edge source="a" target="b"><data key="w">2</data></edge></graph>'
    "</graphml>",
    "g.net": '*Network n\n*Vertices 3\n1 "a b"\n2 c\n3 d\n*Edges\n1 2 0.5\n*Arcslist\n2 1 3\n',
    "two_mode.net": "*Vertices 4 2\n*Matrix\n1 0\n0.5 1\n",
    "g.sif": "# note\na pp b c\nc pd d\ne\n",
    "out.bip": "% bip positive\n% 2 2 3\n1 1 1 100\n2 3 2 200\n",
    "out.dynamic": "% asym dynamic\n1 2 +1 5\n2 3 +1 6\n1 2 -1 7\n",
    "g.adjlist": "# note\na b c\nb c\nd\n",
    "g.json": '{"directed": true, "nodes": [{"id": 1}, {"id": "b"}], "links": [{"source": 1, '
    '"target": "b", "weight": 2}]}',
    "g.gexf": '<gexf><graph><nodes><node id="0" label="a"/><node id="1"/></nodes><edges><edge '
    'source="0" target="1" weight="2"/></edges></graph></gexf>',
    "labelled.csv": "user_id,item_id,label,day,time\n1,1,1,31122019,2330\n2,1,0,01012020,0815\n",
    "out.sym": "% sym unweighted\n1 2\n2 3\n",
}
SPARSE_KINDS = ("csr", "csc", "coo", "dia", "bsr")
NAMES = ["a", "b", "c", "d", "7", "007", "b, c", "#d", "Zoë", "gene", "=f", "x y"]
LISTS = {
    "nodes.txt": "gene\na\n# note\n'b'\n\"b, c\"\n#d\nZoe\u0308 # why\n",
    "scored.csv": "My list\n\nindex,Drug name,score\n0,a,1.5\n1,007,2\n",
    "one_line.txt": "a;b;x y\n",
    "pairs.csv": 'source,target,p\na,b,0.5\n"b, c",\'=f,1\n',
    "pairs.jsonl": '{"from": "a", "to": 7}\n',
}
NODE_TABLES = {
    "people.csv": (
        "id,team,age,joined,skills,about\n"
        "a,red,31,2020-01-05,x|y,likes long walks\n"
        "b,red,4.5,2021-03-01,y|z,likes short walks a lot\n"
        "c,blue,NA,2019-12-31,x|z,reads long books\n"
        "d,blue,$7,,x,reads short books a lot\n"
        "7,red,1e3,2020-06-01,y,\n"
        "new,blue,12,2022-02-02,z|x,walks and reads\n"
    ),
    "prices.tsv": "name\tprice\tzip\na\t1,5\t01\nb\t2,25\t02\nc\t3,0\t01\ngene\t-\t02\n",
    "vectors.jsonl": "".join(
        f'{{"id": "{name}", "v": [{k}, 0.5, -1], "tags": ["t{k % 2}"]}}\n'
        for k, name in enumerate("abcd")
    ),
}
TYPED_LISTS = {
    "queries.csv": "source,relation,target\na,binds,?\n?,treats,c\n",
    "bare.tsv": "a\t?\n?\t007\n",
    "links.txt": "a binds c\nb treats d\n",
}


def text_files(texts=TEXTS):
    return {name: text.encode() for name, text in texts.items()}


@cache
def binary_files():
    """Those that are parsed in this process, and so quickly."""
    text, pairs = TEXTS["plain.txt"].encode(), np.array([[0, 1], [1, 2], [2, 3]])
    matrix = _matrix()
    entry = tarfile.TarInfo("g.txt")
    entry.size = len(text)
    parts = {
        f"adj_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")
    }
    return {
        "utf16.txt": TEXTS["titled.csv"].encode("utf-16"),
        "cp1252.txt": TEXTS["excel.csv"].encode("cp1252"),
        "g.txt.gz": gzip.compress(text, mtime=0),
        "g.txt.bz2": bz2.compress(text),
        "g.txt.xz": lzma.compress(text),
        "g.tar": entry.tobuf() + text.ljust(512, b"\0"),
        "g.zip": zipped({"README": "Hello", "g.txt": text}),
        "g.parquet": written(_frame().to_parquet, compression=None),
        "pairs.npy": written(np.save, pairs),
        "dense.npz": written(np.savez, adj=matrix.toarray(), other=pairs),
        "parts.npz": written(np.savez, **parts),
        **{
            f"{k}.npz": written(scipy.sparse.save_npz, matrix.asformat(k), False)
            for k in SPARSE_KINDS
        },
    }


def confined_files():
    """Those whose parser runs in a child process."""
    return {
        "g.xlsx": written(_frame().to_excel, engine="openpyxl"),
        "g.ods": spreadsheet([("source", "target"), ("a", "b")]),
        "g.mat": written(scipy.io.savemat, {"net": _matrix()}),
    }


def _matrix():
    return scipy.sparse.csr_array(np.eye(4, k=1))


def _frame():
    return pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [0.5, 2]})
