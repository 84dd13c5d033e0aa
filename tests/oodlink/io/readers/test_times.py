"""Times come out in the right order, or not at all."""

import numpy as np
import pytest

from oodlink import InputError, read_graph
from tests.graphs import CASES


@pytest.fixture
def read_times(read_text):
    def read(cells, header="date", **options):
        rows = [f"hub;n{k};{cell}" for k, cell in enumerate(cells.split("|"))]
        return read_text(" / ".join([f"source;target;{header}", *rows]), **options)

    return read


@pytest.mark.parametrize(
    "name", ["seconds_and_milliseconds", "month_dot_year", "packed_dates", "date_and_time"]
)
def test_rows_in_time_order_stay_so(name):
    assert (np.diff(read_graph(CASES / f"{name}.csv").times) > 0).all()


@pytest.mark.parametrize(
    ("cells", "header", "first", "last"),
    [
        ("1577836800|1577923200000", "time", "2020-01-01", "2020-01-02"),
        ("1577836800000|1577923200000", "time", "2020-01-01", "2020-01-02"),
        ("12.2019|1.202", "date", "2019-12-01", "2020-01-01"),
        ("12/2019|01/2020", "date", "2019-12-01", "2020-01-01"),
        ("31122019|1012020", "date", "2019-12-31", "2020-01-01"),
        ("12312019|01152020", "date", "2019-12-31", "2020-01-15"),
        ("20191231|20200101", "date", "2019-12-31", "2020-01-01"),
        ("28/11/19|03/01/20", "date", "2019-11-28", "2020-01-03"),
        ("11/28/99|1/3/00", "date", "1999-11-28", "2000-01-03"),
        (
            "2020-01-01;2330|2020-01-02;815",
            "day;time",
            "2020-01-01 23:30:00",
            "2020-01-02 08:15:00",
        ),
        (
            "9:05;31.01.2020|10:00;31.01.2020",
            "time;date",
            "2020-01-31 09:05:00",
            "2020-01-31 10:00:00",
        ),
        (
            "31.1.2020;9.05|31.1.2020;13.30",
            "Datum;Zeit",
            "2020-01-31 09:05:00",
            "2020-01-31 13:30:00",
        ),
        (
            "2020-01-31;0:00|2020-01-31;9:05",
            "start_date;start_time",
            "2020-01-31",
            "2020-01-31 09:05:00",
        ),
        ("2020;9;30|2020;10;1", "year;month;day", "2020-09-30", "2020-10-01"),
        ("9;2020|10;2020", "month;year", "2020-09-01", "2020-10-01"),
        ("1999|2004", "year", "1999", "2004"),
        ("0.5|12.25", "time", "0.5", "12.25"),
    ],
)
def test_clear_times(read_times, cells, header, first, last):
    read = read_times(cells, header)
    assert read.graph.times[0] < read.graph.times[1]
    assert f"run from {first} to {last}." in " ".join(read.lines())


@pytest.mark.parametrize(
    ("cells", "header", "time_format"),
    [
        ("19-11-28|20-01-15|20-02-03", "date", "%y-%m-%d"),
        ("02122019|01012020", "date", "%d%m%Y"),
        ("301219|150120", "date", "%d%m%y"),
        ("2019.9|2019.10", "date", "%Y.%m"),
        ("12.19|01.20", "date", "%m.%y"),
        ("Dec 2019|Jan 2020", "date", "%b %Y"),
        ("02/01/2020;2330|01/02/2020;0815", "date;time", "%d/%m/%Y"),
        ("02/01/2020;2330|01/02/2020;0815", "date;time", "%d/%m/%Y %H%M"),
        ("1;2330|2;0815", "day;time", None),
        ("28/11/65|13/01/95", "date", None),
    ],
)
def test_unclear_times_ask_for_their_format(read_times, cells, header, time_format):
    read = read_times(cells, header)
    assert read.graph.times is None
    assert "--time-format" in read.doubts()[0]
    with pytest.raises(InputError, match="--time-format"):
        read_times(cells, header, time_column="3")
    if time_format:
        assert (np.diff(read_times(cells, header, time_format=time_format).graph.times) > 0).all()


def test_a_format_is_obeyed_or_refused(read_times):
    assert read_times("1000|2500", time_format="ms").graph.times.tolist() == [1, 2.5]
    assert read_times("31122019", time_format="number").graph.times.tolist() == [31122019]
    for time_format, message in [
        ("%Y", "line 2, 'x' does not fit"),
        ("%Q", "%Q"),
        ("DD", "pattern"),
    ]:
        with pytest.raises(InputError, match=message):
            read_times("x", time_format=time_format)
