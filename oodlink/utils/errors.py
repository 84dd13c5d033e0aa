"""The errors that oodlink raises on purpose. Their messages are written for users."""

from collections.abc import Collection
from difflib import get_close_matches


class OodlinkError(Exception):
    """A fault that is explained by its message and needs no traceback."""


class InputError(OodlinkError, ValueError):
    """A setting, file or request that cannot be used. The message names the cause and the fix."""


class OodlinkWarning(UserWarning):
    """A result was made, but there is a reason to doubt it."""


def require(holds: bool, name: str, allowed: str, got: object) -> None:
    """Refuse a parameter, saying what is allowed and what came."""
    if not holds:
        raise InputError(f"{name} must be {allowed}, but got {got!r}.")


def require_at_least(lowest: int, **values: int) -> None:
    for name, value in values.items():
        require(value >= lowest, name, f"at least {lowest}", value)


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not among `known`, suggesting the nearest one."""
    if name in known:
        return
    nearest = get_close_matches(name, known, n=1)
    suggestion = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(known)}." if known else " There are none."
    raise InputError(f"Unknown {kind} {name!r}.{suggestion}{choices}")
