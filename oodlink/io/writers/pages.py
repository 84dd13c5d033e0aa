"""Writes an HTML page atomically, so that a failure leaves no partial file."""

from pathlib import Path

from oodlink.utils.errors import InputError
from oodlink.utils.files import replacing, require_writable


def require_page_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"The report needs the name of a page, such as links.html, not {path}.")
    require_writable(path.absolute().parent, "Write the report somewhere else.")


def write_page(page: str, path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'links.html'}.")
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
