"""The base of all settings, and its errors in the user's words."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded
from oodlink.utils.urls import concealed

Output = Annotated[Path, AfterValidator(expanded)]
# A path or a URL. Settings are logged, so they never hold its password.
Source = Annotated[str, AfterValidator(concealed)]
Count = Annotated[int, Field(strict=True, ge=1)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**63)]
Share = Annotated[float, Field(strict=True, gt=0, lt=1)]
# Names become folders, MLflow keys and table headings.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")]


class Settings(BaseModel):
    """Frozen, with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def require_name(name: str) -> None:
    with explained("NAME"):
        TypeAdapter(Name).validate_python(name)


@contextmanager
def explained(prefix: str = "") -> Iterator[None]:
    """Turn a failed validation into an `InputError` that names each setting, below `prefix`."""
    try:
        yield
    except ValidationError as error:
        raise InputError("\n".join(_explain(fault, prefix) for fault in error.errors())) from None
    except InputError as error:
        raise InputError(f"{prefix}: {error}" if prefix else str(error)) from None
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        raise InputError(f"The path {str(error.filename)[:80]}... is too long.") from None


def _explain(fault: Any, prefix: str) -> str:
    # A tag in angle brackets says which kind of data was tried, and is no part of the key.
    parts = [str(part) for part in fault["loc"] if not str(part).startswith("<")]
    key = ".".join([prefix, *parts] if prefix else parts)
    if fault["type"] == "extra_forbidden":
        nearest = get_close_matches(parts[-1], _known_keys(), n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest and nearest != parts[-1:] else ""
        return f"Unknown setting {key!r}.{hint} --dry-run prints an experiment's settings."
    if fault["type"] == "missing":
        return f"{key} is missing."
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}" if key else str(fault["ctx"]["error"])
    if fault["type"] == "string_pattern_mismatch":
        return f"{key} must be up to 60 letters, digits, '-' and '_', but got {fault['input']!r}."
    return f"{key}: {fault['msg']}, but got {fault['input']!r}."


def _known_keys(kind: type[Settings] = Settings) -> set[str]:
    return set(kind.model_fields).union(*map(_known_keys, kind.__subclasses__()))
