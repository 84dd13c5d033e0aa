"""Chooses the two columns that hold an edge's endpoints, and raises if the choice is ambiguous."""

import re
from collections.abc import Collection
from functools import partial
from itertools import combinations, permutations
from typing import NoReturn

from oodlink.io.readers.cells import shown
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules import column_names
from oodlink.io.readers.rules.other_formats import AS_ADJACENCY_LIST
from oodlink.io.readers.rules.sides import name_two_kinds, names_nodes
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import DATE, is_value
from oodlink.utils.errors import InputError

_HANDFUL = 20
_COLUMNS_SEARCHED = 12
_FRACTION = re.compile(r"[+-]?\d*[.,]0*[1-9]\d*")


def endpoint_columns(table: Table, request: Request) -> tuple[int, int]:
    options = request.options
    if options.columns is not None:
        first, second = (table.find(name, "--columns") for name in options.columns)
        if first == second:
            raise InputError(f"--columns names column {table.label(first)} twice.")
    elif options.is_triples and options.relation_column is None:
        first, _, second = triple_columns(table, request)
    elif table.width < 2:
        raise InputError("it has one column, and each row needs two names.")
    elif table.width == 2 or table.length == 0:
        first, second = 0, 1
        if table.length and is_row_id(table, 0) and _counts_rows(table.sample(0)):
            _refuse(table, (0, 1), (0, 1), "column 1 numbers the rows, which leaves one of names")
    else:
        first, second = _choose(table, request)
    request.report.columns = [table.label(first), table.label(second)]
    return first, second


def triple_columns(table: Table, request: Request) -> tuple[int, int, int]:
    """Source, relation and target: in that order, unless the header or --columns says otherwise."""
    header, given = table.column_names, request.options.columns or ()
    free = [k for k in range(min(table.width, _COLUMNS_SEARCHED)) if not is_row_id(table, k)]
    if len(free) < 3:
        raise InputError("--format triples needs three columns: source, relation and target.")
    ends = [table.find(name, "--columns") for name in given] or named_ends(header, free)
    rest = [k for k in free if k not in ends]
    named = [k for k in rest if column_names.names_a_relation(header[k])]
    relation = (named or [k for k in rest if k > min(ends or free)] or rest)[0]
    first, second, *_ = ends or [k for k in free if k != relation]
    return first, relation, second


def named_ends(header: list[str], among: list[int]) -> list[int]:
    """The two columns with names such as `source` and `target`, or none."""
    pairs = permutations(among, 2)
    return next(([i, j] for i, j in pairs if column_names.names_the_ends(header[i], header[j])), [])


def _choose(table: Table, request: Request) -> tuple[int, int]:
    options, header, known = request.options, table.column_names, request.known_names or ()
    flags = {
        "weight": options.weight_column,
        "time": options.time_column,
        "label": options.label_column,
        "relation": options.relation_column,
    }
    taken = {table.find(name, f"--{flag}-column") for flag, name in flags.items() if name}
    free = [k for k in range(min(table.width, 100)) if k not in taken]
    free = [k for k in free if not column_names.names_a_node_type(header[k], header[:100])]
    samples = {k: cells for k in free[:_COLUMNS_SEARCHED] if any(cells := table.sample(k))}
    usable = [k for k in samples if not _is_described_as_other(table, k, samples[k])]
    columns = {k: samples[k] for k in usable}

    for i, j in permutations(free, 2):
        if column_names.names_the_ends(header[i], header[j]) and not DATE.match(table.first(i)):
            if min(i, j) >= 2 and column_names.are_numbered_alike(header[0], header[1]):
                _refuse(table, (0, 1), (i, j), "both look like endpoints")
            if min(i, j) >= 2 and [_is_text(table.sample(k)) for k in (0, 1, i)] == [1, 1, 0]:
                _refuse(table, (0, 1), (i, j), "the former hold names, and the latter numbers")
            # `source` may also be the database that a row came from.
            if j != i + 1 and {i, j} <= columns.keys() and not known:
                _require_many_values(table, columns, i, j)
            return i, j

    own = [k for k in usable if k not in table.index and not _holds_measures(samples[k])]
    if len(table.index) == 2 and len(own) < 2:
        return table.index[0], table.index[1]
    _refuse_matrix(table, samples)
    if len(usable) < 2:
        usable = list(samples) if len(samples) >= 2 else [0, 1]
        if is_row_id(table, usable[0]) and len(usable) > 2:
            behind = usable[1], usable[2]
            _refuse(table, behind, behind, "the first numbers the rows")
    if len(usable) == 2:
        return usable[0], usable[1]
    columns = {k: samples[k] for k in usable}
    if (alike := _numbered_alike(header, columns)) is not None:
        return alike
    _require_first_two(table, columns, known)
    return usable[0], usable[1]


def _numbered_alike(header: list[str], columns: dict[int, list[str]]) -> tuple[int, int] | None:
    """Columns such as `node1` and `node2`, at the start or behind one that is no endpoint."""
    first, second, *_ = columns
    for pair in combinations(columns, 2):
        if column_names.are_numbered_alike(header[pair[0]], header[pair[1]]):
            shares_more = _overlap(columns, pair) > _overlap(columns, (first, second))
            is_behind_ids = column_names.names_an_id(header[first]) and _is_unique(columns[first])
            if pair[0] == first or (pair[0] == second and (shares_more or is_behind_ids)):
                return pair
    return None


def _require_first_two(table: Table, columns: dict[int, list[str]], known: Collection[str]) -> None:
    """Refuse a table in which anything speaks for other endpoints than its first two columns."""
    header = table.column_names
    first, second, third, *_ = columns
    chosen = first, second
    if unfit := [k for k in chosen if _holds_measures(columns[k])]:
        fit = [k for k in columns if not _holds_measures(columns[k])]
        other = (fit[0], fit[1]) if len(fit) >= 2 else chosen
        _refuse(table, chosen, other, f"column {unfit[0] + 1} holds dates or fractions")
    if [k for k, cells in columns.items() if all(c in known for c in cells[:100])] == [*chosen]:
        return

    distinct = {k: len(set(cells)) for k, cells in columns.items()}
    is_counter = _counts_rows(columns[first])
    is_label = distinct[second] <= min(table.length / 2, distinct[first] / 2, _HANDFUL)
    own = _overlap(columns, chosen)
    for other in sorted(combinations(columns, 2), key=partial(_overlap, columns), reverse=True):
        if other == chosen or (other[0] not in chosen and not is_counter):
            continue
        is_text, theirs = _is_text(columns[other[1]]), _overlap(columns, other)
        is_numbered = column_names.are_numbered_alike(header[other[0]], header[other[1]])
        if is_numbered and first not in other:
            _refuse(table, chosen, other, "the latter are named alike")
        if own == 0 and theirs > 0.02 and (is_text or is_label):
            _refuse(table, chosen, other, "only the latter share names")
        if is_counter and first not in other and theirs > max(own, 0.3):
            _refuse(table, chosen, other, f"column {first + 1} counts the rows")
        if first not in other and theirs > max(3 * own, 0.4) and distinct[other[1]] >= 3:
            _refuse(table, chosen, other, "the latter share far more names")

    if _is_text(columns[third]) and distinct[second] == 1 < distinct[third]:
        _refuse(table, chosen, (first, third), f"column {second + 1} never changes")
    is_text, is_unique = _is_text(columns[third]), _is_unique(columns[first])
    is_id = is_unique and (
        column_names.words(header[first]) == ["id"]
        or (is_text and own == 0 and table.length > _HANDFUL)
    )
    may_be_end = is_text or (own < 0.5 and not _holds_measures(columns[third]))
    if is_id or (is_counter and may_be_end):
        _refuse(table, chosen, (second, third), f"column {first + 1} may number the rows")
    distinct_pairs = len(set(zip(columns[first], columns[second], strict=True)))
    is_one_to_one = own == 0 and distinct_pairs == distinct[first] == distinct[second]
    is_synonym = is_one_to_one and (distinct_pairs < distinct[third] or not is_unique)
    if is_synonym or column_names.name_one_thing(header[first], header[second]):
        richest = max(list(columns)[2:], key=lambda k: (distinct[k], k))
        _refuse(table, chosen, (first, richest), "the former seem to be two names for one node")
    if name_two_kinds(header[first], header[second]):
        return

    names, thirds = {*columns[first], *columns[second]}, set(columns[third]) - {""}
    among_names = len(thirds & names) / len(thirds)
    is_varied = len(thirds) >= max(2, len(columns[third]) / 3) and among_names >= 0.8 and own >= 0.5
    # No node is its own neighbour, or the same neighbour twice.
    is_varied &= all(len(set(row)) == len(row) for row in zip(*columns.values(), strict=True))
    if is_unique and table.header is None and (among_names >= 0.5 if is_text else is_varied):
        _refuse(
            table, chosen, chosen, f"column {third + 1} holds names too. {AS_ADJACENCY_LIST[:-1]}"
        )
    if (
        is_label
        and distinct[third] > 2 * distinct[second]
        and _overlap(columns, (first, third)) > max(0.3, 2 * own)
    ):
        _refuse(table, chosen, (first, third), f"column {second + 1} has only a few values")
    _require_many_values(table, columns, second, first)
    _require_many_values(table, columns, first, second)


def _require_many_values(table: Table, columns: dict[int, list[str]], k: int, end: int) -> None:
    """Refuse an endpoint with a handful of values, such as a relation, if there is a richer one."""
    count = len(set(columns[k]))
    if count <= min(_HANDFUL, len(columns[k]) / 2) and _overlap(columns, (k, end)) == 0:
        for other, cells in columns.items():
            has_names = _is_text(cells) or names_nodes(table.column_names[other])
            if other not in (k, end) and len(set(cells)) > count and has_names:
                usual, richer = ((min(end, j), max(end, j)) for j in (k, other))
                _refuse(table, usual, richer, f"column {k + 1} has only a few values")


def _overlap(columns: dict[int, list[str]], pair: tuple[int, int]) -> float:
    left, right = (set(columns[k]) - {""} for k in pair)
    return len(left & right) / max(len(left), len(right))


def _is_text(cells: list[str]) -> bool:
    return not all(map(is_value, filter(None, cells)))


def _is_unique(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells)


def _is_described_as_other(table: Table, k: int, cells: list[str]) -> bool:
    """Whether the header says that the column holds row numbers, relations, weights or times."""
    name = table.column_names[k]
    is_measure = column_names.names_a_weight(name) or column_names.names_a_time(name)
    is_measure |= column_names.names_a_label(name) and len(set(cells)) <= 2
    is_relation = column_names.names_a_relation(name)
    return (is_measure and is_value(cells[0])) or is_relation or is_row_id(table, k)


def is_row_id(table: Table, k: int) -> bool:
    """Whether the header says that the column numbers or identifies the rows."""
    name = table.column_names[k]
    is_titled = table.header is not None and (k == 0 or name != "")
    is_number = is_titled and column_names.names_a_row_number(name)
    return column_names.names_a_record(name) or (is_number and table.first(k).isdecimal())


def _holds_measures(cells: list[str]) -> bool:
    top = cells[:100]
    return all(map(DATE.match, top)) or 2 * sum(map(bool, map(_FRACTION.fullmatch, top))) > len(top)


def _counts_rows(cells: list[str]) -> bool:
    """As 901, 902, 903 do, and `INT-01`, `INT-02`, `INT-03`."""
    found = [re.fullmatch(r"(\D*)(\d{1,18})", cell) for cell in cells]
    starts = {match and (match[1], int(match[2]) - k) for k, match in enumerate(found)}
    return len(cells) >= 3 and len(starts) == 1 and None not in starts


def _refuse_matrix(table: Table, samples: dict[int, list[str]]) -> None:
    def holds_only(test: re.Pattern[str], start: int) -> bool:
        return all(test.fullmatch(c) for k in samples if k >= start for c in samples[k][:100])

    bit, number = re.compile(r"[01]?(\.0*)?"), re.compile(r"[-+\d.,eE]*")
    is_square = table.length == table.width and holds_only(number, 0)
    has_zero_diagonal = is_square and all(not samples[k][k].strip("0.,e+") for k in samples)
    row_names = samples.get(0, [])
    is_labelled = table.header is not None and table.header[1:] == row_names
    # Since a matrix's names recur down its side, its top row can pass for an edge.
    top_row = [cells[0] for k, cells in samples.items() if k > 0]
    is_labelled |= (
        len(top_row) >= 3
        and not any(map(is_value, top_row))
        and _is_unique(row_names)
        and all(number.fullmatch(c) for k in samples if k > 0 for c in samples[k][1:100])
        and not set(top_row).isdisjoint(row_names)
    )
    has_bits = table.length >= 3 and holds_only(bit, 1) and (table.width > 3 or holds_only(bit, 0))
    counts = [cells[:100] for k, cells in samples.items() if k > 0]
    is_count_table = (
        len(counts) >= 3
        and _is_text(row_names)
        and _is_unique(row_names)
        and holds_only(number, 1)
        and "0" in counts[0]
    )
    if is_labelled or has_zero_diagonal or has_bits or is_count_table:
        raise InputError(
            "it looks like an adjacency matrix, not a list of edges. Read it with --format "
            "adjacency, or choose two columns with --columns."
        )


def _refuse(table: Table, usual: tuple[int, int], other: tuple[int, int], why: str) -> NoReturn:
    cells = [shown(table.column(k)[0].as_py()) for k in range(min(table.width, 6))]
    flags = [f"--columns {i + 1},{j + 1}" for i, j in (usual, other)]
    fix = "Name them with --columns" if usual == other else f"Choose between {' and '.join(flags)}"
    raise InputError(
        f"it is unclear which columns are the endpoints. On {table.place(0)} the cells are "
        f"{', '.join(cells)}. {fix}: {why}."
    )
