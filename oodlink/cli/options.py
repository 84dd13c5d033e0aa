"""Options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

GraphSource = Annotated[
    str,
    Argument(
        metavar="GRAPH",
        help="A file, a quoted glob, a URL of a file or a database, - for stdin, or an OGB name.",
    ),
]
ModelReference = Annotated[
    str,
    Option(metavar="M", help="The model: a saved folder, an MLflow URI, or a name to fit now."),
]
TableOut = Annotated[
    Path,
    Option(
        metavar="FILE",
        help="Write to this csv, tsv, xlsx, parquet, jsonl or graphml file, or - for stdout.",
    ),
]
Top = Annotated[
    int | None, Option(metavar="K", help="Write the K likeliest links of the whole graph.")
]
PerNode = Annotated[
    int | None, Option(metavar="K", help="Write the K likeliest links of each node.")
]
Nodes = Annotated[
    str | None, Option(metavar="FILE", help="Write only links of the nodes that this file lists.")
]
Side = Annotated[
    int | None,
    Option(
        metavar="1|2",
        help="In a bipartite graph, write rows only for the nodes of the first column, or of the "
        "second.",
    ),
]
Relation = Annotated[str | None, Option(metavar="NAME", help="Write only links of this relation.")]
Queries = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="Answer the rows of this table, such as aspirin,treats,? or ?,treats,gout. Each gets "
        "--per-node K answers.",
    ),
]
SkipUnknown = Annotated[
    bool, Option("--skip-unknown", help="Skip names in --nodes or --queries that the graph lacks.")
]
Exclude = Annotated[
    str | None,
    Option(
        metavar="FILE", help="Never write the pairs in this file, such as those already tested."
    ),
]
ExcludeNodes = Annotated[
    str | None, Option(metavar="FILE", help="Never write a link of a node that this file lists.")
]
TargetKind = Annotated[
    str | None,
    Option(metavar="KIND", help="Write only links to nodes of this kind. It needs --kind-column."),
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write an HTML report with the evidence.")
]
Degrees = Annotated[
    bool,
    Option(
        "--degrees",
        help="Add both nodes' degrees, and the lift: how many times likelier the link is than "
        "the degrees alone would make it.",
    ),
]
SelfCheck = Annotated[
    bool, Option(help="Repeat the prediction with known edges hidden, and count those it finds.")
]
Missing = Annotated[
    float,
    Option(
        metavar="SHARE", help="Probabilities assume that this share of the true links is missing."
    ),
]
Search = Annotated[
    str,
    Option(
        metavar="auto|exact|candidates",
        help="Score all pairs, or only likely ones. auto scores all if that is quick.",
    ),
]
Horizon = Annotated[
    str | None,
    Option(
        metavar="DURATION",
        help="Forecast links this far ahead, such as 7d, in place of finding missing ones.",
    ),
]
Links = Annotated[
    str,
    Option(metavar="any|new", help="Forecast any links, or only pairs without an event so far."),
]
Backtests = Annotated[
    int, Option(metavar="N", help="Repeat the forecast at N past cuts, and count its hits.")
]
Sample = Annotated[
    float | None,
    Option(metavar="SHARE", help="Train on this share of the nodes, from 0 to 1. Default: all."),
]
Sampler = Annotated[
    str, Option(metavar="auto|uniform|walk", help="How the nodes of --sample are chosen.")
]
SplitBy = Annotated[
    str, Option(metavar="random|time", help="Hide edges at random, or hide the newest edges.")
]
Seed = Annotated[int, Option(metavar="S", help="The random seed. One seed gives one result.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Device = Annotated[
    str | None,
    Option(metavar="auto|cpu|cuda", help="Where to compute. Default: auto, a GPU if there is one."),
]


def comma_separated(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]
