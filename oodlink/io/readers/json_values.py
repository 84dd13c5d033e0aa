"""Parses JSON, and refuses nesting so deep that it would overflow the stack."""

import json
from typing import Any

from oodlink.io.readers.size_limits import MAX_NESTING, require_nesting


def parse_json(text: str, what: str) -> Any:
    """Call `json.loads` with a limit on nesting. `what` names the text in the error message."""
    try:
        value = json.loads(text)
    except RecursionError:
        require_nesting(MAX_NESTING + 1, what)
    # Counting brackets is far quicker than walking the value, and nearly always enough.
    if text.count("[") + text.count("{") > MAX_NESTING:
        require_nesting(depth_of(value), what)
    return value


def depth_of(value: Any) -> int:
    """How many levels of lists and dicts there are."""
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [item for c in containers for item in (c.values() if isinstance(c, dict) else c)]
    return depth
