"""The command-line options that say how to read a graph file, shared by all commands."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from oodlink.io.readers.options import SEPARATOR_NAMES, ReadOptions


def _text(flag: str, metavar: str, help: str) -> Any:
    return Annotated[str | None, Option(flag, metavar=metavar, help=help)]


def _switch(flags: str, help: str) -> Any:
    return Annotated[bool | None, Option(flags, help=help, show_default=False)]


_FLAGS = {
    "format": _text(
        "--format",
        "NAME",
        "The file's format, such as xlsx or mtx, or triples for rows of source, relation and "
        "target. Default: detected.",
    ),
    "columns": _text(
        "--columns",
        "A,B",
        "The two columns that hold an edge's nodes, by name or by number from 1.",
    ),
    "header": _switch("--header/--no-header", "Whether the first row names the columns."),
    "separator": _text(
        "--separator", "TEXT", "The column separator: tab, space, comma, or any other text."
    ),
    "encoding": _text(
        "--encoding", "NAME", "The text encoding, such as utf-8 or cp1252. Default: detected."
    ),
    "comments": _switch("--comments/--no-comments", "Whether # or % starts a comment line."),
    "weight_column": _text(
        "--weight-column",
        "COLUMN",
        "The column of weights for --min-weight, --weighted and --signed.",
    ),
    "min_weight": Annotated[
        float | None,
        Option("--min-weight", metavar="W", help="Ignore edges whose weight is less than W."),
    ],
    "time_column": _text(
        "--time-column", "COLUMN", "The column that holds the time at which each edge appeared."
    ),
    "bipartite": _switch(
        "--bipartite/--no-bipartite",
        "Whether the two node columns are two kinds of node, such as users and items.",
    ),
    "sheet": _text(
        "--sheet", "NAME", "Read this sheet of a workbook, given by name or by number from 1."
    ),
    "key": _text(
        "--key",
        "NAME",
        "Read this array of a .mat or .npz file, or this file of an archive. For an array in "
        "an archived file, give FILE/ARRAY.",
    ),
    "label_column": _text(
        "--label-column",
        "COLUMN",
        "The column that says whether a row is a link. Pairs with 0 or false are never predicted.",
    ),
    "time_format": _text(
        "--time-format",
        "FORMAT",
        "How times are written: a pattern such as %d.%m.%y, a unit of Unix time (s, ms, us, ns), "
        "or number.",
    ),
    "table": _text("--table", "NAME", "Read this table or view of a database."),
    "sql": _text("--sql", "QUERY", "Read the rows of this query on a database."),
    "directed": _switch("--directed", "Keep the direction: a → b and b → a are different links."),
    "relation_column": _text(
        "--relation-column",
        "COLUMN",
        "The column that says which relation a link has. It implies --directed.",
    ),
    "signed": _switch(
        "--signed", "Read positive and negative weights as two relations. It implies --directed."
    ),
    "weighted": _switch("--weighted", "Use the weights of the links as evidence."),
    "symmetric": _text(
        "--symmetric",
        "A,B|none",
        "The relations that have no direction. Default: those whose links are listed both ways.",
    ),
    "attributes": Annotated[
        list[str] | None,
        Option(
            "--attributes",
            metavar="FILE|graph",
            help="A table or matrix with a row per node, or graph for the node data of the graph's "
            "own file. Repeat it for several tables.",
        ),
    ],
    "attribute_table": _text(
        "--attribute-table",
        "NAME",
        "Read the attributes from this table of a database, sheet of a workbook, or array or file "
        "of an archive.",
    ),
    "attribute_id": _text(
        "--attribute-id",
        "COLUMN",
        "The node table's column that names the nodes. Default: the one that matches best.",
    ),
    "attribute_columns": _text(
        "--attribute-columns", "A,B|none", "Use only these columns of the node table as attributes."
    ),
    "attribute_types": _text(
        "--attribute-types",
        "A=TYPE,B=TYPE",
        "Read these columns of the node table as number, category, tags, text or vector, or "
        "ignore them.",
    ),
    "attribute_missing": _text(
        "--attribute-missing",
        "A,B",
        "Values that mean a gap in the node table, such as 0, besides an empty cell, NA and null.",
    ),
    "name_column": _text(
        "--name-column", "COLUMN", "The node table's column of readable names to show beside ids."
    ),
    "kind_column": _text(
        "--kind-column", "COLUMN", "The node table's column that says what kind each node is."
    ),
    "text_model": _text(
        "--text-model",
        "NAME|FOLDER",
        "Also compare columns of text with this sentence-transformers model. A name is "
        "downloaded. It needs the extra named text.",
    ),
}


def as_flags(options: ReadOptions) -> list[str]:
    """The words of a command that reads with these options."""
    words = []
    for name, value in asdict(options).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif name == "attributes":
            words += [word for source in value or () for word in ("--attributes", source)]
        elif name == "separator" and value is not None:
            words += [
                "--separator",
                {text: k for k, text in SEPARATOR_NAMES.items()}.get(value, value),
            ]
        elif value is not None:
            words += [
                f"--{flag}",
                ",".join(value) or "none" if isinstance(value, tuple) else str(value),
            ]
    return words


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the reading options to a command, which gets them as `reading: ReadOptions`."""

    @functools.wraps(command)
    def with_flags(*arguments: Any, **values: Any) -> None:
        flags = {name: values.pop(name, None) for name in _FLAGS}
        given = {name: value for name, value in flags.items() if value is not None}
        command(*arguments, reading=ReadOptions(**given), **values)

    signature = inspect.signature(command, eval_str=True)
    parameters = [value for name, value in signature.parameters.items() if name != "reading"]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
        for name, flag in _FLAGS.items()
    ]
    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {value.name: value.annotation for value in parameters}
    return with_flags
