"""`flows` and `tasks` are common names. Here they must mean the packages beside `oodlink`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_INSTALLED_IN = Path(__file__).resolve().parents[2]


def prefer_own_packages() -> None:
    """Step ahead of a user's modules of those names, which `PYTHONPATH=.` puts first."""
    if all(map(_is_ours, ("flows", "tasks"))):
        return
    sys.path.insert(0, str(_INSTALLED_IN))
    # Servers and served runs are processes of their own.
    places = str(_INSTALLED_IN), os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, places))


def _is_ours(name: str) -> bool:
    found = find_spec(name)
    origin = found and found.origin and Path(found.origin).resolve()
    return origin == _INSTALLED_IN / name / "__init__.py"
