"""Makes the `Column`s of a `NodeTable` from fields, and reports how each was understood."""

from collections import defaultdict
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc

from oodlink.graph.attributes import Column, NodeTable
from oodlink.io.readers.attributes import encoding
from oodlink.io.readers.attributes.cells import Cells, is_list, is_matrix
from oodlink.io.readers.attributes.choosing import IGNORE
from oodlink.io.readers.attributes.fields import Field
from oodlink.io.readers.attributes.guessing import Parsed, guess, parse
from oodlink.io.readers.attributes.report import ColumnReport, TableReport
from oodlink.io.readers.attributes.text_models import TextModel
from oodlink.io.readers.cells import TEXT, listed, mask, shown, texts
from oodlink.io.readers.report import Request
from oodlink.utils.errors import InputError

_ENCODERS = {
    "number": encoding.encode_numbers,
    "category": encoding.encode_categories,
    "tags": encoding.encode_tags,
    "text": encoding.encode_texts,
}


def encoded_table(
    fields: list[Field], length: int, own: TableReport, request: Request
) -> NodeTable:
    """`length` counts the empty last row. `fields` is emptied, to free each once it is encoded."""
    name, warnings = request.options.text_model, request.report.warnings
    model, columns = None if name is None else TextModel(name), []
    while fields:
        field = fields.pop(0)
        order, distinct, found = _parsed(field, warnings)
        rows, count = field.rows[order], int((field.rows >= 0).sum())
        made = [_column(field, found, order, length)] if found.type else []
        if found.type == "text" and model:
            values, _ = encoding.encode_vectors(*model.embed(found.values), rows, length)
            made.append(Column(f"{field.name} ({model.name})", "vector", values))
        if not made:
            own.columns.append(
                ColumnReport(field.name, None, len(rows), count - len(rows), distinct, found.values)
            )
        for column in made:
            # A text is no gap only because its words are rare.
            filled = len(rows) if column.type == "text" else int(column.is_filled.sum())
            sizes = (
                filled,
                count - filled,
                distinct if column.type == "number" else column.values.shape[1],
            )
            if column.is_filled.any():
                columns.append(column)
                warnings += _doubts_about_spelling(column)
                own.columns.append(ColumnReport(column.name, column.type, *sizes))
            else:
                why = (
                    "no word is in two rows" if column.type == "text" else "its rows are all alike"
                )
                own.columns.append(ColumnReport(column.name, None, *sizes[:2], distinct, why))
    if model and not model.was_used:
        warnings.append(
            "--text-model has no effect, since no column was read as text. Mark one with "
            "--attribute-types COLUMN=text."
        )
    return NodeTable(tuple(columns), length)


def _parsed(field: Field, warnings: list[str]) -> tuple[np.ndarray, int, Parsed]:
    """The places of the filled cells, how many of them differ, and what they hold."""
    order, cells = field.order(), field.cells
    if is_matrix(cells):
        if field.type not in (None, "vector", IGNORE):
            raise InputError(
                f"--attribute-types cannot make {shown(field.name)} {field.type}: it is a matrix."
            )
        found, distinct = Parsed("vector", cells), cells.shape[1]
    else:
        order = order[mask(cells.is_valid())[order]]
        # Lists of numbers stay where they are, since they may take much memory.
        is_in_place = is_list(cells) and field.type in (None, "vector") and not cells.null_count
        cells = cells if is_in_place else cells.take(order)
        if cells.type == TEXT and not mask(pc.string_is_ascii(cells)).all():
            # An accent can be stored in two ways, and a digit in two widths.
            cells = texts([normalize("NFKC", cell) for cell in cells.to_pylist()])
        distinct = len(order) if is_list(cells) else pc.count_distinct(cells).as_py()
        found = Parsed(None, "it has one value" if distinct else "it is empty")
        if field.type != IGNORE and distinct > (field.type is None):
            found = _parse_cells(
                field, cells, np.arange(len(cells)) if is_in_place else order, warnings
            )
        if is_in_place and found.type == "tags":
            found = found._replace(values=found.values.take(order))
        elif found.type == "vector" and not is_in_place:
            found = found._replace(places=np.arange(len(order)))
    return (
        order,
        distinct,
        Parsed(None, "--attribute-types says so") if field.type == IGNORE else found,
    )


def _parse_cells(field: Field, cells: Cells, order: np.ndarray, warnings: list[str]) -> Parsed:
    def place(k: int) -> str:
        return field.place(int(order[k]))

    doubts: list[str] = []
    try:
        found = (
            parse(cells, field.type, place)
            if field.type
            else guess(cells, field.name, place, doubts)
        )
    except InputError as error:
        raise InputError(
            f"Column {shown(field.name)} of the node table is no {field.type}: "
            f"{str(error).partition(' Say how times')[0]} If that value means a gap, give it "
            "with --attribute-missing."
        ) from None
    warnings += [f"Column {shown(field.name)} of the node table: {doubt}" for doubt in doubts]
    return found


def _doubts_about_spelling(column: Column) -> list[str]:
    """They are not merged, since `AA` and `Aa` may well differ."""
    spellings = defaultdict(list)
    for word in column.words or () if column.type in ("category", "tags") else ():
        spellings[word.casefold().rstrip(".")].append(shown(word))
    return [
        f"Column {shown(column.name)} of the node table: {listed(words)} were read as different "
        "values. If they are one, spell it one way."
        for words in spellings.values()
        if len(words) > 1
    ][:1]


def _column(field: Field, found: Parsed, order: np.ndarray, length: int) -> Column:
    assert found.type is not None
    rows, numbers = field.rows[order], None
    if found.type == "vector":
        places = order if found.places is None else found.places
        values, words = encoding.encode_vectors(found.values, places, rows, length)
    else:
        values, words = _ENCODERS[found.type](found.values, rows, length)
    if found.type == "number" and not found.are_dates:
        numbers = np.full(length, np.nan)
        numbers[rows] = found.values
    return Column(field.name, found.type, values, words, numbers)
