"""The files of a prediction, for the command and the flows alike."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np

from oodlink.errors import InputError, OodlinkWarning
from oodlink.files import expanded
from oodlink.graph import Graph
from oodlink.pairs import pair_keys, pairs_from_keys
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.readers.file_sets import matching_files, would_match
from oodlink.readers.list_files import read_list
from oodlink.readers.node_lists import read_nodes
from oodlink.readers.options import ReadOptions
from oodlink.readers.pair_lists import read_exclusions
from oodlink.writers import require_page_path, require_table_path

File = str | Path

_WEAK_ROWS = (
    "Rows under --min-weight count as unlinked, so the likeliest links may be in your file "
    "already. For new pairs only, give the same file to --exclude."
)


def require_outputs(out: Path, report: Path | None, *inputs: File | None) -> None:
    """Refuse places that cannot be written, or that are read, before any work is done."""
    require_table_path(out)
    if report is not None:
        require_page_path(report)
    for output in (path for path in (out, report) if path and str(path) != "-"):
        if any(_is_read(output, str(given)) for given in inputs if given):
            raise InputError(
                f"{output} would replace an input, or become one. Choose another name."
            )


def read_scope(
    graph: Graph,
    of_graph: ReadOptions,
    out: Path,
    *,
    top: int | None,
    per_node: int | None,
    search: str,
    nodes: File | None,
    exclude: File | None,
    skip_unknown: bool,
    exclude_columns: str | None = None,
) -> Scope:
    """Refused if it leaves nothing to predict, or more rows than `out` can hold."""
    listed = barred = None
    if nodes is not None:
        reader = partial(read_nodes, skip_unknown=skip_unknown)
        listed = read_list(reader, nodes, graph, of_graph, "nodes")
    if exclude is not None:
        lists = [
            read_list(read_exclusions, file, graph, of_graph, "exclude", columns=exclude_columns)
            for file in matching_files(str(exclude))
        ]
        barred = pairs_from_keys(np.unique(pair_keys(np.concatenate(lists))))
    elif of_graph.min_weight is not None:
        warnings.warn(_WEAK_ROWS, OodlinkWarning, stacklevel=2)
    scope = Scope(graph, requested_rows(top, per_node, search), top is None, listed, barred, search)
    scope.require_open_pairs()
    require_table_path(out, scope.rows)
    return scope


def report_title(graph: str) -> str:
    return f"The likeliest missing links of {'stdin' if graph == '-' else Path(graph).name}"


def _is_read(output: Path, given: str) -> bool:
    # Two names can be one file: through a hard link, or on a disk that ignores case.
    is_same = output.exists() and expanded(given).exists() and output.samefile(expanded(given))
    return is_same or would_match(given, output)
