"""Tells a column's type from its cells and its title, and parses the cells as that type."""

from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.attributes.cells import (
    as_lists,
    as_numbers,
    as_text,
    is_list,
    is_numeric,
    thousands_mark,
)
from oodlink.io.readers.attributes.titles import names_a_code, names_an_amount
from oodlink.io.readers.cells import Place, matches, refuse_cell, shown
from oodlink.io.readers.rules.times import parse_times
from oodlink.io.readers.values import DATE, NUMBER
from oodlink.utils.errors import InputError

# Scripts that put no spaces between their words: Thai, Japanese and Chinese.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_SAMPLE, _FEW_CODES = 20_000, 20
_NUMBER = rf"^([$€£¥] ?)?({NUMBER.pattern[1:-1]})( ?[$€£¥])?$|^[+-]?(?i:inf)$"
_BRACKETED = r"(?s)^(\[.*\]|\{[^:]*\}|\(.*,.*\))$"
_BETWEEN_NUMBERS = r"[\s,;|]+"
_FLOAT = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_VECTOR = rf"^[\[({{]?\s*{_FLOAT}({_BETWEEN_NUMBERS}{_FLOAT})+\s*[\])}}]?$"
_ARE_IDS = "it looks like ids, which hardly repeat"


class Parsed(NamedTuple):
    """`values` are numbers, texts, lists of texts or a matrix. Without a type they say why not.

    `places` picks a matrix's rows, if they are not at the places of their cells in the source.
    """

    type: str | None
    values: Any
    are_dates: bool = False
    places: np.ndarray | None = None


def parse(cells: pa.Array, kind: str, place: Place) -> Parsed:
    """Read cells without gaps as this type. Raises if they are not of it."""
    if kind == "vector":
        return Parsed(kind, _vectors(cells, place))
    if kind == "tags":
        return Parsed(kind, as_lists(cells, _tag_separator(as_text(cells[:_SAMPLE]))))
    if kind != "number":
        return Parsed(kind, as_text(cells))
    if not is_numeric(cells.type) and DATE.match(as_text(cells[:1])[0].as_py()):
        return Parsed(kind, parse_times(as_text(cells), place, None).values, True)
    return Parsed(kind, as_numbers(cells, place).astype(float))


def guess(cells: pa.Array, title: str, place: Place, doubts: list[str]) -> Parsed:
    """The same, for the type that the cells seem to have."""
    if is_list(cells):
        with suppress(InputError):
            if is_numeric(cells.type.value_type):
                return parse(cells, "vector", place)
        return parse(cells, "tags", place)
    if is_numeric(cells.type):
        return _of_numbers(cells, as_numbers(cells, place).astype(float), title)
    is_date, is_number = matches(cells, DATE.pattern), matches(cells, _NUMBER)
    fault = None
    # A few cells may say something like `unknown`.
    if (is_value := is_date if is_date.mean() > 0.5 else is_number).mean() >= 0.8:
        kept = np.flatnonzero(is_value)
        try:
            values = np.full(len(cells), np.nan)
            found = parse(cells.take(kept), "number", lambda k: place(kept[k]))
            values[kept] = found.values
        except InputError as error:
            fault = str(error).partition(" Say how times")[0]
        else:
            found = found._replace(values=values)
            if mark := thousands_mark(cells.take(kept)):
                doubts.append(
                    f"{mark!r} was read as a thousands separator. Write a fraction as 1.2."
                )
            found = found if found.are_dates else _of_numbers(cells, values, title)
            if found.type == "number" and not is_value.all():
                k = int(is_value.argmin())
                doubts.append(
                    f"{(~is_value).sum():,} of its cells, such as {shown(cells[k].as_py())} on "
                    f"{place(k)}, are no numbers and were read as gaps. Confirm that with "
                    "--attribute-missing, or give its type with --attribute-types."
                )
            return found
    sample = cells.take(np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE)).astype(int))
    is_ambiguous = fault is not None and "is not a number" not in fault
    is_bracketed = matches(sample, _BRACKETED).mean() > 0.5
    if not is_ambiguous and matches(sample, _VECTOR).mean() > 0.9:
        with suppress(InputError):
            if is_bracketed or matches(sample, r"\.|^0\D+0\D|\D0\D+0(\D|$)").any():
                return parse(cells, "vector", place)
    has_int_lists = matches(sample, r"^\d+(,\d+){2,}$").any() and not matches(sample, r"\.").any()
    if is_ambiguous and not has_int_lists:
        advice = " Write dates as 2024-01-31." * bool(is_date.mean() > 0.5)
        doubts.append(f"it was ignored, since {fault}{advice}")
        return Parsed(None, "its values can be read in two ways")
    if is_bracketed or _are_tags(sample):
        return parse(cells, "tags", place)
    return _of_texts(cells, sample)


def _of_texts(cells: pa.Array, sample: pa.Array) -> Parsed:
    distinct = pc.count_distinct(cells).as_py() / len(cells)
    words = pc.mean(pc.count_substring_regex(sample, rf"[{UNSPACED}]{{1,2}}|\S+")).as_py()
    is_wordy = matches(sample, rf"\S\s+\S|[{UNSPACED}]{{3}}").mean() > 0.1
    if is_wordy and (distinct > 0.5 or (words > 6 and distinct * len(cells) > _FEW_CODES)):
        return Parsed("text", cells)
    return Parsed("category", cells) if distinct <= 0.9 else Parsed(None, _ARE_IDS)


def _of_numbers(cells: pa.Array, numbers: np.ndarray, title: str) -> Parsed:
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    is_padded = not is_numeric(cells.type) and matches(cells, r"^0\d+$").any()
    if len(values) < 2 or (values % 1).any() or (names_an_amount(title) and not is_padded):
        return Parsed("number", numbers)
    is_code, are_unique = names_a_code(title) or is_padded, len(values) > 0.9 * counts.sum()
    is_counter = len(values) == len(cells) == np.ptp(values) + 1 > 5
    is_long = len(values) == len(cells) > 50 and values[0] > 1e10 and np.ptp(values) > values[0]
    if are_unique and (is_code or is_counter or is_long):
        return Parsed(None, _ARE_IDS)
    if is_code or (not are_unique and _are_codes(values, counts)):
        # 7 and 7.0 are one code.
        text = as_text(cells)
        return Parsed("category", pc.replace_substring_regex(text, r"^(-?\d+)\.0$", r"\1"))
    return Parsed("number", numbers)


def _are_codes(values: np.ndarray, counts: np.ndarray) -> bool:
    """An amount is about as common as the next higher one. A code says nothing of the next."""
    if len(values) <= _FEW_CODES:
        return bool(counts.mean() >= 2)
    # The commonest value is often a zero that stands for none.
    others = np.where(np.arange(len(counts)) == counts.argmax(), 0, counts).astype(float)
    steps = np.diff(values)
    alike, beside = others @ (others - 1), (others[1:] * others[:-1])[steps == steps.min()].sum()
    if alike >= 50 and beside < 0.6 * alike:
        return True
    # Groups of like size that are numbered in turn.
    is_in_turn = values[0] in (0, 1) and values[-1] - values[0] < 1.05 * len(values)
    lowest, middle, highest = (part.mean() for part in np.array_split(counts, 3))
    return bool(
        is_in_turn and 3 <= max(lowest, middle, highest) < 1.5 * min(lowest, middle, highest)
    )


def _tag_separator(sample: pa.Array) -> str:
    """As a pattern. A tag between bars may hold a comma."""
    shares = {mark: matches(sample, f"[{mark}]").mean() for mark in "|;,"}
    return f"[{next(m for m, share in shares.items() if share >= max(shares.values()) / 4)}]"


def _are_tags(sample: pa.Array) -> bool:
    """Whether cells split into short parts that recur in other combinations."""
    separator, distinct = _tag_separator(sample), pc.unique(sample)
    if matches(sample, separator).mean() < 0.05 or matches(sample, "^https?://").mean() > 0.5:
        return False
    parts = Counter(as_lists(distinct, separator).flatten().to_pylist())
    recurring = sum(count for count in parts.values() if count > 1)
    words = sum(len(part.split()) * count for part, count in parts.items())
    is_plain = matches(sample, r"\S\|\S").mean() > 0.3
    return (is_plain or recurring > 0.5 * parts.total()) and words < 4 * parts.total()


def _vectors(cells: pa.Array, place: Place) -> np.ndarray:
    is_ready = is_list(cells) and is_numeric(cells.type.value_type)
    lists = cells if is_ready else as_lists(cells, _BETWEEN_NUMBERS)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    width = int(np.bincount(lengths)[1:].argmax()) + 1 if lengths.any() else 0
    if width < 2 or (is_odd := (lengths != width) & (lengths > 0)).any():
        is_odd = lengths >= 0 if width < 2 else is_odd
        k, fault = int(is_odd.argmax()), f"is not a list of {max(width, 2)} numbers"
        refuse_cell(as_text(cells[k : k + 1]), is_odd[k : k + 1], lambda _: place(k), fault)
    filled = np.flatnonzero(lengths)
    numbers = as_numbers(lists.flatten(), lambda k: place(filled[k // width])).reshape(-1, width)
    if len(filled) == len(cells):
        return numbers
    matrix = np.full((len(cells), width), np.nan, np.float32)
    matrix[filled] = numbers
    return matrix
