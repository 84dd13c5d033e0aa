"""The files of a prediction, for the command and the flows alike."""

from pathlib import Path

from oodlink.errors import InputError
from oodlink.files import expanded
from oodlink.graph import Graph
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.readers.file_sets import would_match
from oodlink.readers.list_files import read_list
from oodlink.readers.node_lists import read_nodes
from oodlink.readers.options import ReadOptions
from oodlink.readers.pair_lists import read_exclusions
from oodlink.writers import require_page_path, require_table_path

File = str | Path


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
    exclude_columns: str | None = None,
) -> Scope:
    """Refused if it leaves nothing to predict, or more rows than `out` can hold."""
    listed = barred = None
    if nodes is not None:
        listed = read_list(read_nodes, nodes, graph, of_graph, "nodes")
    if exclude is not None:
        barred = read_list(
            read_exclusions, exclude, graph, of_graph, "exclude", columns=exclude_columns
        )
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
