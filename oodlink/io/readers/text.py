"""Detects a text file's encoding, converts it to UTF-8, and splits it into lines."""

import codecs
import re

import numpy as np
import pyarrow as pa

from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.size_limits import MAX_LINE_BYTES
from oodlink.utils.errors import InputError

# UTF-32 comes first, since its little-endian mark starts like that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def as_utf8(data: bytes, options: ReadOptions, report: ReadReport) -> bytes:
    """The same text in UTF-8, with LF line ends and no byte-order mark."""
    encoding = options.encoding or evident_encoding(data)
    if encoding is not None or not data.isascii():
        try:
            text = data.decode(encoding or "utf-8")
        except UnicodeDecodeError as error:
            if encoding is not None or not _could_be_western(data):
                line = data.count(b"\n", 0, error.start) + 1
                raise InputError(
                    f"line {line} is not {encoding or 'utf-8'} text. If this is a text file, name "
                    "its encoding with --encoding, such as cp1252, cp1251, shift_jis or gbk."
                ) from None
            encoding = "latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data) else "cp1252"
            text = data.decode(encoding)
            report.warnings.append(
                f"The file is not UTF-8 and was read as {encoding}. If accents in names look "
                "wrong, use --encoding."
            )
        # Files joined end to end have marks in the middle too.
        data = text.replace("\ufeff", "").encode()
    report.encoding = encoding or "utf-8"
    if b"\0" in data:
        raise InputError(
            "it is neither text nor a known binary format. Use --format or --encoding if it is."
        )
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # DOS programs end a file with Ctrl-Z.
    return data.removesuffix(b"\x1a")


def evident_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark, or a zero in every other byte, gives away."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    even, odd = data[:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 > 4 * even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > 4 * odd.count(0):
        return "utf-16-be"
    return None


def split_lines(text: bytes) -> pa.Array:
    """The lines of `as_utf8`'s result, each with its line end. They share its memory."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    unfinished = [len(text)] if text and not text.endswith(b"\n") else []
    offsets = np.concatenate([[0], ends, np.array(unfinished, np.int64)])
    if len(too_long := np.flatnonzero(np.diff(offsets) > MAX_LINE_BYTES)):
        raise InputError(
            f"line {too_long[0] + 1} is longer than the limit of {MAX_LINE_BYTES:,} bytes."
        )
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text)
    )


def _could_be_western(data: bytes) -> bool:
    """Accents come singly. Runs of high bytes mean another script, or UTF-8 that is damaged."""
    sample = data[: 2**22]
    high_bytes = sum(map(len, re.findall(rb"[\x80-\xff]+", sample)))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|[\xc2-\xc5][\x80-\xbf]", sample)))
    return in_runs <= high_bytes / 3
