"""Options that several commands have."""

from typing import Annotated

from typer import Option

Device = Annotated[
    str | None, Option(metavar="auto|cpu|cuda", help="Default: auto, a GPU where there is one.")
]


def comma_separated(text: str | None) -> list[str] | None:
    return None if text is None else [part.strip() for part in text.split(",") if part.strip()]
