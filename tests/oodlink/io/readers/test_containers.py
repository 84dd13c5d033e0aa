"""Archives, sheets, named arrays and OGB's folders: finding the edges inside something else."""

import bz2
import io
import lzma
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import torch

from oodlink import InputError, read_graph
from tests.graphs import as_set

TEXT, EDGES = b"0 1\n1 2\n2 3\n", {(0, 1), (1, 2), (2, 3)}
ARRAY = np.array(sorted(EDGES))


def edges_of(source, **options):
    graph = read_graph(source, **options)
    return as_set(graph.names[graph.edges].astype(int))


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_compression_is_found_by_content(tmp_path, compress):
    (tmp_path / "edges").write_bytes(compress(TEXT))
    assert edges_of(tmp_path / "edges") == EDGES


def test_one_of_several_files_in_an_archive(tmp_path):
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        for name, content in (("README", b"Hello"), ("old.txt", b"5 6\n"), ("new.txt", TEXT)):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    with pytest.raises(InputError, match=r"old\.txt, new\.txt.*--key"):
        read_graph(tmp_path / "all.tar.gz")
    assert edges_of(tmp_path / "all.tar.gz", key="new.txt") == EDGES


def test_one_of_several_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, rows in (("2023", ARRAY + 5), ("2024", ARRAY)):
            pd.DataFrame(rows, columns=["from", "to"]).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match="--sheet"):
        read_graph(tmp_path / "book.xlsx")
    assert edges_of(tmp_path / "book.xlsx", sheet="2024") == EDGES
    assert edges_of(tmp_path / "book.xlsx", sheet="2") == EDGES


def test_one_of_several_arrays(tmp_path):
    matrix = scipy.sparse.coo_array((np.ones(3), ARRAY.T), (4, 4))
    scipy.io.savemat(tmp_path / "two.mat", {"before": matrix @ matrix, "after": matrix})
    np.save(tmp_path / "index.npy", ARRAY.T)
    with pytest.raises(InputError, match="--key"):
        read_graph(tmp_path / "two.mat")
    assert edges_of(tmp_path / "two.mat", key="after") == as_set(ARRAY + 1)
    assert edges_of(tmp_path / "index.npy") == EDGES


def test_a_key_leads_through_an_archive_to_an_array(tmp_path):
    np.savez(tmp_path / "one.npz", pairs=ARRAY)
    np.savez(tmp_path / "two.npz", before=ARRAY + 5, after=ARRAY)
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        for name in ("one.npz", "two.npz"):
            archive.write(tmp_path / name, f"data/{name}")
    assert edges_of(path, key="data/one.npz") == edges_of(path, key="data/two.npz/after") == EDGES
    with pytest.raises(InputError, match=r"before, after.*--key data/two\.npz/ARRAY"):
        read_graph(path, key="data/two.npz")


def test_a_password_is_not_called_damage(tmp_path):
    with zipfile.ZipFile(tmp_path / "locked.zip", "w") as archive:
        archive.writestr("edges.txt", TEXT)
        archive.getinfo("edges.txt").flag_bits |= 1
    workbook = b"\xd0\xcf\x11\xe0".ljust(512, b"\0") + "EncryptedPackage".encode("utf-16-le")
    (tmp_path / "locked.xlsx").write_bytes(workbook)
    for name in ("locked.zip", "locked.xlsx"):
        with pytest.raises(InputError, match="protected by a password"):
            read_graph(tmp_path / name)


def test_ogb_sets_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_DATA", str(tmp_path))
    for part in ("ogbl_collab/raw", "ogbl_vessel/raw", "ogbl_vessel/split/spatial"):
        (tmp_path / part).mkdir(parents=True)
    tables = {
        "edge": ARRAY,
        "num-node-list": [6],
        "edge_year": [2001, 1999, 2005],
        "edge_weight": [1, 2, 3],
    }
    for name, values in tables.items():
        np.savetxt(tmp_path / f"ogbl_collab/raw/{name}.csv.gz", values, "%d", ",")
    np.savez(tmp_path / "ogbl_vessel/raw/data.npz", num_nodes_list=[6])
    torch.save({"edge": torch.tensor(ARRAY)}, tmp_path / "ogbl_vessel/split/spatial/train.pt")

    assert edges_of("ogbl-collab") == edges_of("ogbl-vessel") == EDGES
    assert read_graph("ogbl-collab", min_weight=2).times.tolist() == [1999, 2005]
    assert read_graph("ogbl-vessel").num_nodes == 6
    with pytest.raises(InputError, match="directed or typed"):
        read_graph("ogbl-citation2")


def test_parquet_categories_are_names(tmp_path):
    rows = pd.DataFrame({"source": ["007", "b", "b"], "target": ["b", "c", "NA"]})
    rows.astype("category").to_parquet(tmp_path / "edges.parquet", row_group_size=2)
    graph = read_graph(tmp_path / "edges.parquet")
    assert graph.names[graph.edges].tolist() == [["b", "c"], ["b", "NA"], ["b", "007"]]
