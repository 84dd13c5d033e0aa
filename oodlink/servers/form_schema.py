"""Builds the schema of a form in Prefect's UI from a settings class."""

import json
import re
from typing import Any

from oodlink.utils.settings import Settings

_DESCRIPTIONS = {
    "seed": "The seed of all random choices.",
    "device": "Where to compute. auto takes a GPU if there is one.",
    "sampler": "How the nodes to train on are chosen.",
    "search": "Score every pair, or only likely candidates.",
    "gate": "What a candidate must show to become the champion.",
    "predictions": "Which links are predicted, and where they are written.",
    "format": "Such as delimited, xlsx or graphml. By default, the file's content decides.",
    "separator": "The text between columns, or one of tab, comma, semicolon, pipe and space.",
    "encoding": "Such as utf-8 or cp1252.",
    "time_column": "The column that says when an edge appeared.",
}
_NULL = {"type": "null"}


def form_schema(settings: type[Settings]) -> dict[str, Any]:
    """Each setting is a parameter of its own, so that a run can change one and keep the others."""
    schema = settings.model_json_schema(ref_template="#/definitions/{model}")
    schema["definitions"] = schema.pop("$defs", {})
    for table in (schema, *schema["definitions"].values()):
        fields, required = table.get("properties", {}), table.get("required", [])
        # A dataclass describes its fields under "Attributes" in its docstring.
        documented = dict(re.findall(r"^ +(\w+): (.+)$", table.pop("description", ""), re.M))
        # What must be filled in comes first, and the long table that is seldom needed comes last.
        order = sorted(
            fields, key=lambda n: (n not in required, n == "read", "$ref" in json.dumps(fields[n]))
        )
        for position, name in enumerate(order):
            about = {"description": _DESCRIPTIONS.get(name) or documented.get(name, "")}
            fields[name] = about | _as_field(fields[name]) | {"title": name, "position": position}
    return schema


def without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    """Drops empty fields, so that one that was typed in and cleared again takes its default."""
    return {
        name: without_blanks(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if value not in (None, "", [])
    }


def _as_field(field: dict[str, Any]) -> dict[str, Any]:
    # The UI shows `X | None` as two tabs, which only switches and tables need.
    choices = [choice for choice in field.get("anyOf", []) if choice != _NULL]
    if len(choices) == 1 and choices[0].get("type") not in (None, "boolean"):
        field = choices[0] | {k: v for k, v in field.items() if k != "anyOf" and v is not None}
    if "$ref" in field:
        # A table's own fields have their defaults. The table's default would fill them with nulls.
        field.pop("default", None)
    if "prefixItems" in field:
        field["items"] = field.pop("prefixItems")[0]
    return field
