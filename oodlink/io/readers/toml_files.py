"""Reads a TOML settings file, with clear errors for a file that is not valid."""

import codecs
import math
import tomllib
from pathlib import Path
from typing import Any

from oodlink.io.readers.json_values import depth_of
from oodlink.io.readers.size_limits import require_nesting
from oodlink.utils.errors import InputError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
        # Windows editors and shells save with a byte-order mark, or as UTF-16.
        is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16" if is_utf16 else "utf-8-sig")
        values = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"), parse_float=_finite)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    require_nesting(depth_of(values), str(path))
    if "\\u0000" in text or "\\U00000000" in text:
        raise InputError(f"{path} has a null character, which no name or path can hold.")
    return values


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"numbers must be finite, but one is {text}")
    return number
