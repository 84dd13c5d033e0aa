"""Sheets as people lay them out, and matrices with names."""

import pandas as pd
import pytest

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_graph, read_source
from oodlink.utils.errors import InputError, OodlinkWarning

HEADER, ROWS = ("bait", "prey"), [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"), ("b", "e")]
CROSS_TABLE = pd.crosstab(*map(pd.Series, zip(*ROWS, strict=True)))


@pytest.fixture
def sheet(tmp_path):
    def save(*rows):
        padded = [(*row, None, None)[:2] for row in rows]
        pd.DataFrame(padded).to_excel(tmp_path / "g.xlsx", header=False, index=False)
        return tmp_path / "g.xlsx"

    return save


def named_edges(graph):
    return {tuple(sorted(pair)) for pair in graph.names[graph.edges]}


def test_notes_below_a_blank_row_are_skipped_and_reported(sheet):
    read = read_source(sheet(HEADER, *ROWS, (), ("* by co-IP",), ("Smith et al.",)))
    assert named_edges(read.graph) == set(ROWS)
    assert "The text from row 8 on, '* by co-IP', was skipped as a note." in read.lines()


@pytest.mark.parametrize("ending", [[("f",)], [(), ("a",)]])
def test_half_an_edge_is_quoted_with_advice_for_a_workbook(sheet, ending):
    with pytest.raises(InputError, match=r"row \d \('\w', ''\) has no name.*#N/A") as caught:
        read_graph(sheet(HEADER, *ROWS, *ending))
    assert "--separator" not in str(caught.value)


def test_a_matrix_on_a_sheet(tmp_path):
    matrix = CROSS_TABLE.reindex(index=list("abcde"), columns=list("abcde"), fill_value=0)
    matrix.rename_axis(index=None).to_excel(tmp_path / "g.xlsx")
    with pytest.raises(InputError, match="--format adjacency"):
        read_graph(tmp_path / "g.xlsx")
    matrix.to_excel(tmp_path / "g.xlsx", startrow=2, startcol=1)
    assert named_edges(read_graph(tmp_path / "g.xlsx", format="adjacency")) == set(ROWS)
    with pytest.raises(InputError, match='format="adjacency"'):
        read_graph(matrix / 2)


@pytest.mark.parametrize(
    "frame", [CROSS_TABLE, CROSS_TABLE.reset_index(), CROSS_TABLE.where(CROSS_TABLE > 0)]
)
def test_a_cross_table_is_the_graph_of_its_rows(frame):
    graph = read_graph(frame, format="adjacency")
    assert (named_edges(graph), graph.num_nodes, graph.sides) == (set(ROWS), 5, None)
    assert read_graph(frame, format="adjacency", bipartite=True).num_nodes == 8


def test_shared_numbers_are_two_sides_with_a_warning():
    frame = pd.DataFrame([[1, 0, 1], [0, 1, 0]], index=[1, 2], columns=[1, 2, 3])
    read = read_source(frame, ReadOptions(format="adjacency"))
    assert read.graph.sides.sum() == 3
    assert "both a row and a column" in read.report.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C\n1.0,0.9,0.2\n0.9,1.0,0.7\n0.2,0.7,1.0\n",
        "A,B,C\n0,1,0\n1,0,1\n0,1,0\n",
        '"A" "B" "C"\n"A" 0 1 0\n"B" 1 0 1\n"C" 0 1 0\n',
    ],
    ids=["weights under names", "ones under names", "as R writes it"],
)
def test_a_matrix_may_lack_its_left_names_or_its_corner(tmp_path, text):
    (tmp_path / "matrix.txt").write_text(text)
    graph = read_graph(tmp_path / "matrix.txt", format="adjacency", min_weight=0.5)
    assert graph.names[graph.edges].tolist() == [["A", "B"], ["B", "C"]]


def test_a_frames_first_column_of_numbers_may_name_its_rows():
    frame = pd.DataFrame({"id": [7, 8, 9], "7": [0, 1, 0], "8": [1, 0, 1], "9": [0, 1, 0]})
    graph = read_graph(frame, format="adjacency")
    assert graph.names[graph.edges].tolist() == [["7", "8"], ["8", "9"]]


def test_a_pivot_tables_margins_are_pointed_out():
    table = pd.crosstab(pd.Series(list("aabc")), pd.Series(list("xyyz")), margins=True)
    with pytest.warns(OodlinkWarning, match="'All', is the sum of the others") as caught:
        read_graph(table, format="adjacency")
    assert sum("is the sum" in str(warning.message) for warning in caught) == 2
