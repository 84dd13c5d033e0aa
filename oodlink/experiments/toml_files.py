"""Reading a TOML file that a person wrote."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from oodlink.errors import InputError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
        # Windows editors and shells save with a byte-order mark, or as UTF-16.
        is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16" if is_utf16 else "utf-8-sig")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
