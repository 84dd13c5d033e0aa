"""Damaged files of every format."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.forging import written
from tests.fuzz import samples
from tests.fuzz.damage import damaged_files, fuzzing
from tests.fuzz.oracles import (
    OPTIONS,
    check_graph_file,
    check_list_file,
    check_node_table,
    check_typed_list,
)

options = st.sampled_from(OPTIONS)


def saved(folder, file):
    name, data = file
    (folder / name).write_bytes(data)
    return folder / name


@fuzzing(60)
@given(file=damaged_files(samples.text_files()), options=options)
def test_text(tmp_path, file, options):
    check_graph_file(saved(tmp_path, file), options)


@fuzzing(40)
@given(file=st.deferred(lambda: damaged_files(samples.binary_files())), options=options)
def test_archives_and_arrays(tmp_path, file, options):
    check_graph_file(saved(tmp_path, file), options)


@fuzzing(20)
@given(data=st.data(), kind=st.sampled_from(samples.SPARSE_KINDS))
def test_sparse_matrices_with_odd_parts(tmp_path, data, kind):
    """SciPy's compiled routines check no index."""
    numbers = st.sampled_from([0, 0, 1, 2, 4, -1, 2**31 - 1, -(2**31), 2**40])
    parts = dict(np.load(io.BytesIO(samples.binary_files()[f"{kind}.npz"])))
    for name in data.draw(st.sets(st.sampled_from(sorted(parts.keys() - {"format"})), max_size=2)):
        parts[name] = data.draw(arrays(np.int64, parts[name].shape, elements=numbers))
    check_graph_file(saved(tmp_path, ("g.npz", written(np.savez, **parts))), {})


@fuzzing(2)
@given(file=st.deferred(lambda: damaged_files(samples.confined_files())))
def test_workbooks_and_matlab(tmp_path, file):
    check_graph_file(saved(tmp_path, file), {})


@fuzzing(20)
@given(file=damaged_files(samples.text_files(samples.LISTS)), options=options)
def test_lists(tmp_path, file, options):
    check_list_file(saved(tmp_path, file), options)


@fuzzing(25)
@given(file=damaged_files(samples.text_files(samples.NODE_TABLES)), options=options)
def test_node_tables(tmp_path, file, options):
    check_node_table(saved(tmp_path, file), options)


@fuzzing(15)
@given(file=damaged_files(samples.text_files(samples.TYPED_LISTS)), options=options)
def test_queries_and_typed_lists(tmp_path, file, options):
    check_typed_list(saved(tmp_path, file), options)
