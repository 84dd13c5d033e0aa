"""Warns of suspicious node names: dates, missing-value marks, and two spellings of one name.

The names themselves stay as typed.
"""

from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import Place, listed, mask, matches, numbered, shown, texts

_DAY, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(19|20)\d\d"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# Stricter than the dates of a time column, since Oct-4, 1333-74-0 and 10.1.12.5 are names.
_DATE = "|".join(
    [
        rf"(?i)^{_YEAR}-(0[1-9]|1[0-2])-[0-3]\d([T ]00:00:00)?$",
        rf"^{_DAY}-{_MONTH}(-\d\d|-{_YEAR})?$",
        rf"^{_MONTH}-\d\d$",
        rf"^{_DAY}[/.]{_DAY}[/.]{_YEAR}$",
    ]
)
_MISSING_MARKS = ["-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "N/A", "n/a", "n.a."]
_MISSING_MARKS += ["#N/A", "#REF!", "#NAME?", "#VALUE!", r"\N", "<NA>", "(null)"]
# A word may be a real name, and does little harm until it joins the nodes of several rows.
_MISSING_WORDS = ["null", "NULL", "Null", "None"]
# These are also a country and two genes, and so count only among names like P05108.
_MISSING_AMONG_IDS = ["NA", "nan", "NaN"]
_SAMPLE_NAMES = 1000
_DAMAGED = (
    "may be ids that lost digits in a spreadsheet or as floats, so that nodes have merged or "
    "split. If so, export the ids again as text."
)
_TWINS = "differ from another only in {}. They were read as separate nodes."


def doubts_about_rows(
    names: pa.Array, pairs: np.ndarray, is_kept: np.ndarray | bool, place: Place
) -> list[str]:
    """Warn of names that look like dates made by a spreadsheet, or like missing values.

    Args:
        pairs: `[rows, 2]` positions in the distinct `names`.
        is_kept: Which rows will be edges, or True for all.
    """
    found = (doubt(names, pairs, is_kept, place) for doubt in (_dates, _missing_values))
    return list(filter(None, found))


def _dates(
    names: pa.Array, pairs: np.ndarray, is_kept: np.ndarray | bool, place: Place
) -> str | None:
    # Most names are only letters and digits, which is quicker to see.
    suspects = np.flatnonzero(~mask(pc.ascii_is_alnum(names)))
    dates = suspects[matches(names.take(suspects), _DATE)]
    if not 0 < len(dates) < len(names) / 2:
        return None
    is_date = np.zeros(len(names), np.bool_)
    is_date[dates] = True
    in_first, in_second = is_date[pairs[:, 0]], is_date[pairs[:, 1]]
    rows = np.flatnonzero((in_first | in_second) & is_kept)
    # A column that is mostly dates is meant so, as in a graph of people and days.
    if len(rows) == 0 or max(in_first.mean(), in_second.mean()) > 0.5:
        return None
    kept = names.take(np.intersect1d(pairs[rows], dates)).to_pylist()
    return (
        f"Unlike the other names, {listed(list(map(shown, kept)))} "
        f"{'is a date' if len(kept) == 1 else 'are dates'}, in {_rows(rows, place)}. A spreadsheet "
        "makes dates of names like SEPT2, and one date of both MARCH1 and MARC1. If it did, "
        "restore the names, in cells formatted as text."
    )


def _missing_values(
    names: pa.Array, pairs: np.ndarray, is_kept: np.ndarray | bool, place: Place
) -> str | None:
    spellings = _MISSING_MARKS + _MISSING_WORDS
    if matches(names[:_SAMPLE_NAMES], r"\d.*\d.*\d|^\d+$").mean() > 0.9:
        spellings += _MISSING_AMONG_IDS
    found, is_affected = [], np.zeros(len(pairs), np.bool_)
    for k in np.flatnonzero(mask(pc.is_in(names, texts(spellings)))).tolist():
        name, has_it = names[k].as_py(), ((pairs[:, 0] == k) | (pairs[:, 1] == k)) & is_kept
        if has_it.sum() >= (1 if name in _MISSING_MARKS else 2):
            found.append(shown(name))
            is_affected |= has_it
    if not found:
        return None
    return (
        f"{listed(found)} may mean that a name is missing, but "
        f"{'was read as a node' if len(found) == 1 else 'were read as nodes'}, in "
        f"{_rows(np.flatnonzero(is_affected), place)}. If so, remove those rows, or choose fuller "
        "columns with --columns."
    )


def _rows(rows: np.ndarray, place: Place) -> str:
    first = place(int(rows[0]))
    return first if len(rows) == 1 else f"{len(rows):,} rows, the first of them {first}"


def doubts_about_spelling(names: pa.Array) -> list[str]:
    """Warn of ids that have lost digits, and of names that may be two spellings of one."""
    # Most names are only letters and digits, which is quicker to see.
    odd = names.filter(pc.invert(pc.ascii_is_alnum(names)))
    odd = odd.filter(
        pc.or_(pc.match_substring_regex(odd, r"[.+]"), pc.invert(pc.string_is_ascii(odd)))
    )
    plain = texts(normalize("NFC", name).removesuffix(".0") for name in odd.to_pylist())
    is_twin = (
        pc.and_(pc.not_equal(plain, odd), pc.is_in(plain, names)) if len(odd) else pc.is_null(odd)
    )
    long = names.filter(pc.greater(pc.binary_length(names), 15))
    long = long.filter(pc.ascii_is_decimal(long))
    found = [
        (odd.filter(matches(odd, r"^\d(\.\d*|,\d+)?[eE]\+\d+$")), _DAMAGED),
        (long if matches(long, r"^\d{15}0+$").all() else long[:0], _DAMAGED),
        (odd.filter(is_twin), _TWINS.format("a final .0 or in how an accent is stored")),
        (_in_two_cases(names), _TWINS.format("upper and lower case")),
    ]
    return [
        f"Some names ({listed(list(map(shown, some[:4].to_pylist())), 4, len(some))}) {fault}"
        for some, fault in found
        if len(some)
    ]


def _in_two_cases(names: pa.Array) -> pa.Array:
    lower = pc.utf8_lower(names)
    # Most files keep to one case, which spares them a table of all names.
    if lower.equals(names) or pc.utf8_upper(names).equals(names):
        return names[:0]
    _, ids = numbered(lower)
    # Both sides of a bipartite graph may hold the very same name.
    spellings = pc.unique(names.filter(np.bincount(ids)[ids] > 1))
    _, ids = numbered(pc.utf8_lower(spellings))
    order = np.argsort(ids, kind="stable")
    return spellings.take(order[np.bincount(ids)[ids][order] > 1])
