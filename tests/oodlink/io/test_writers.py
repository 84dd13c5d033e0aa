import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from oodlink.io.readers.pair_lists import read_pairs
from oodlink.io.readers.reading import read_graph
from oodlink.io.writers import require_table_path, write_table
from oodlink.utils.errors import InputError

NAMES = st.text("a0ë ,;|\t\n\"'#%=+-@_", min_size=1, max_size=5).map(str.strip).filter(bool)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".xlsx", ".jsonl"])
@given(names=st.lists(NAMES, min_size=2, max_size=8, unique=True))
@example(names=["=1+1", "@d", "'=x", "007", "nan", "#tag", "-5", "_x0041_", "source", "target"])
def test_output_is_read_back_to_the_same_names(tmp_path_factory, suffix, names):
    path = tmp_path_factory.mktemp("out") / f"links{suffix}"
    scores = np.full(len(names) - 1, 0.1, np.float32)
    write_table(
        {"source": np.array(names[:-1], object), "target": names[1:], "score": scores}, path
    )
    graph = read_graph(path)
    assert sorted(graph.names) == sorted(names)
    assert graph.names[read_pairs(path, graph)[:, 0]].tolist() == names[:-1]


def test_no_name_is_a_formula(tmp_path, capsys):
    columns = {"source": ["=1+1"], "target": ["@d"], "score": np.float32([-0.1])}
    write_table(columns, "-")
    assert capsys.readouterr().out == "source,target,score\n'=1+1,'@d,-0.1\n"
    write_table(columns, tmp_path / "links.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "links.xlsx").active
    assert [cell.data_type for cell in sheet[2]] == ["s", "s", "n"]


def test_a_bad_path_is_refused(tmp_path):
    (tmp_path / "file").touch()
    for name, message in [("links.doc", r"\.csv"), ("file/links.csv", "not a folder")]:
        with pytest.raises(InputError, match=message):
            require_table_path(tmp_path / name)
