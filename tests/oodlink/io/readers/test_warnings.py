"""Files that can be read, but most likely not as they were meant."""

from datetime import datetime
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import scipy.io

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source
from oodlink.utils.errors import InputError

GENES = list(pairwise(["CDC20", "PLK1", "BUB1", "AURKA", "TTK", "CDK1", "NDC80"]))
IDS = list(pairwise(map(str, range(100, 140))))


def warnings_of(source, **options):
    return read_source(source, ReadOptions(**options)).report.warnings


@pytest.mark.parametrize("date", ["1-Mar", "Sep-02", "01.03.2024", datetime(2024, 3, 1)])
def test_a_few_dates_among_the_names(date):
    (warning,) = warnings_of(pd.DataFrame([*GENES, (date, "PLK1"), ("TTK", date)]))
    assert "is a date, in 2 rows, the first of them row 7" in warning


@pytest.mark.parametrize("name", ["Oct-4", "7732-18-5", "10.1.12.5", "NA", "nan", "C-"])
def test_real_names_are_not_doubted(name):
    assert warnings_of([*GENES, (name, "PLK1"), ("TTK", name)]) == []


def test_a_column_of_dates_is_meant():
    assert warnings_of([(gene, "2024-03-01") for gene, _ in GENES]) == []


@pytest.mark.parametrize("mark", ["-", "?", "#N/A", "null", "NA"])
def test_a_mark_for_no_value_stays_a_node_with_a_warning(mark):
    read = read_source([*IDS, (mark, "100"), ("101", mark)])
    assert mark in read.graph.names
    (warning,) = read.report.warnings
    assert warning.startswith(f"'{mark}' may mean that a name is missing")
    assert "2 rows, the first of them row 40" in warning


def test_a_row_under_the_minimum_raises_no_doubt():
    rows = [*((a, b, 0.9) for a, b in GENES), ("-", "1-Mar", 0.1)]
    assert warnings_of(rows, min_weight=0.5) == []


def test_a_weight_that_is_no_number_is_placed():
    frame = pd.DataFrame([("a", "b", 0.9), ("b", "c", "-")], columns=["from", "to", "Score"])
    with pytest.raises(InputError, match=r"row 2, in column 3 \(Score\), '-'.*leave out --min"):
        read_source(frame, ReadOptions(min_weight=0.5))


def test_a_minimum_on_the_wrong_scale_gives_the_range():
    frame = pd.DataFrame({"from": range(200), "to": range(1, 201), "score": range(800, 1000)})
    assert warnings_of(frame, min_weight=900) == []
    for minimum, effect in ((0.7, "nothing"), (999, "all but 1 of 200 rows")):
        (warning,) = warnings_of(frame, min_weight=minimum)
        assert warning.endswith(f"dropped {effect}: the weights range from 800 to 999.")


def test_a_correlation_matrix_needs_a_minimum():
    matrix = np.corrcoef(np.random.default_rng(0).random((20, 12)))
    full, negative = warnings_of(matrix)
    assert "Nearly every cell" in full
    assert "negative values" in negative
    assert warnings_of(matrix, min_weight=0.3) == warnings_of(1 - np.eye(20)) == []
    with pytest.raises(InputError, match=r"range from -0\.\d+ to 0\.\d+"):
        warnings_of(matrix, min_weight=0.99)


def test_unused_names_in_a_matlab_file_are_noted(tmp_path):
    names = np.array(list("abcd"), object)
    scipy.io.savemat(tmp_path / "g.mat", {"A": np.eye(4, k=1), "genes": names, "some": names[:3]})
    assert "names in 'genes' are not used" in " ".join(read_source(tmp_path / "g.mat").lines())
