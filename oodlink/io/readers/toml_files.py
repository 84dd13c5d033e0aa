"""Reads a TOML settings file, with clear errors for a file that is not valid."""

import math
import tomllib
from pathlib import Path
from typing import Any

from oodlink.io.readers.size_limits import depth_of, require_nesting
from oodlink.io.readers.text import decoded
from oodlink.utils.errors import InputError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text, _ = decoded(path.read_bytes())
        values = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"), parse_float=_finite)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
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
