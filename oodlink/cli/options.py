"""Options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

GraphSource = Annotated[
    str,
    Argument(metavar="GRAPH", help="A file, a quoted glob, - for stdin, or an OGB name."),
]
ModelReference = Annotated[
    str, Option(metavar="M", help="A saved folder, an MLflow URI, or a name to fit on the spot.")
]
TableOut = Annotated[
    Path, Option(metavar="FILE", help="csv, tsv, xlsx, parquet, jsonl, or - for stdout.")
]
Missing = Annotated[
    float, Option(metavar="SHARE", help="The share of true links that the graph is taken to lack.")
]
Sample = Annotated[
    float | None, Option(metavar="SHARE", help="Train on this share of the nodes. Default: all.")
]
Sampler = Annotated[
    str, Option(metavar="auto|uniform|walk", help="How a sample's nodes are chosen.")
]
SplitBy = Annotated[str, Option(metavar="random|time", help="Hide any edges, or the newest.")]
Seed = Annotated[int, Option(metavar="S", help="One seed gives one result.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Device = Annotated[
    str | None, Option(metavar="auto|cpu|cuda", help="Default: auto, a GPU where there is one.")
]


def comma_separated(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]
