"""Turns a file's bytes into UTF-8 text, and splits that into lines."""

import codecs
import json

import numpy as np
import pyarrow as pa

from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import MAX_LINE_BYTES
from oodlink.utils.errors import InputError


def decoded(data: bytes) -> tuple[str, str]:
    """The text and its encoding: UTF-8, 16 or 32, or else Western."""
    from bs4 import UnicodeDammit

    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "", "utf-8"
    found = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252", "latin-1"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def as_utf8(data: bytes, request: Request, encoding: str | None = None) -> bytes:
    """The same text in UTF-8. `encoding` is the one that the file declares."""
    encoding, report = request.options.encoding or encoding, request.report
    report.encoding = encoding or "utf-8"
    if encoding or not data.isascii() or b"\0" in data:
        try:
            text, report.encoding = (
                (codecs.decode(data, encoding), encoding) if encoding else decoded(data)
            )
        except (LookupError, ValueError):
            raise InputError(
                f"it is not in {encoding}, the encoding that it declares or that was given. "
                "Name the right one with --encoding."
            ) from None
        if not (encoding or report.encoding.startswith("utf")):
            report.warnings.append(
                f"The file is not UTF-8 and was read as {report.encoding}. If names look wrong, "
                "use --encoding, such as cp1251, shift_jis or gbk."
            )
        # Files joined end to end have marks in the middle too.
        data = text.replace("\ufeff", "").encode()
    if b"\0" in data:
        raise InputError(
            "it is neither text nor a known binary format. Use --format or --encoding if it is."
        )
    # DOS programs end a file with Ctrl-Z.
    return data.removesuffix(b"\x1a")


def split_lines(text: bytes) -> pa.Array:
    """The lines of `as_utf8`'s result, each with its own line end. They share its memory."""
    codes = np.frombuffer(text, np.uint8)
    is_end = codes == ord("\n")
    if b"\r" in text:
        is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
    is_end[-1:] = True
    offsets = np.append(0, np.flatnonzero(is_end) + 1)
    if len(too_long := np.flatnonzero(np.diff(offsets) > MAX_LINE_BYTES)):
        raise InputError(
            f"line {too_long[0] + 1} is longer than the limit of {MAX_LINE_BYTES:,} bytes."
        )
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, text)))
