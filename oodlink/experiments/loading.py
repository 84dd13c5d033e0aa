"""Loads an experiment's settings. Flags override a TOML file, which overrides the preset."""

import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import tomli_w

from oodlink.data.protocols.own_graph import NEGATIVE_KINDS
from oodlink.experiments.attributes.settings import WithAttributes
from oodlink.experiments.recommend import Recommend
from oodlink.experiments.settings import Comparison, Convergence, Experiment, SizeCurve
from oodlink.experiments.temporal.settings import Temporal
from oodlink.experiments.typed.settings import Typed
from oodlink.io.readers.ogb_sets import is_ogb_name
from oodlink.io.readers.options import OWN_NODE_DATA
from oodlink.io.readers.toml_files import read_toml
from oodlink.models.plugins import anchored
from oodlink.models.registry import label_of
from oodlink.utils.errors import InputError, require_known
from oodlink.utils.files import expanded
from oodlink.utils.settings import explained
from oodlink.utils.urls import concealed, is_url

EXPERIMENTS: dict[str, type[Experiment]] = {
    "sbm": Comparison,
    "sbm-large-to-small": Comparison,
    "ddi": Comparison,
    "graph": Comparison,
    "size-curve": SizeCurve,
    "convergence": Convergence,
    "temporal": Temporal,
    "directed": Typed,
    "typed": Typed,
    "attributes": WithAttributes,
    "recommend": Recommend,
}

_FILE_KEYS = "graph", "train_on", "negatives", "test", "validation", "train_test"


def load_experiment(
    name_or_file: str, flags: Mapping[str, Any] | None = None, assignments: Sequence[str] = ()
) -> Experiment:
    """Settings for a built-in experiment, a TOML file, or the `graph` experiment on a file.

    Args:
        flags: Top-level settings. None stands for a flag that was not given.
        assignments: Any setting as `dotted.key=value`.
    """
    given = _given_settings(name_or_file)
    kind = str(given["experiment"])
    require_known("experiment", kind, EXPERIMENTS)
    values = _merged({"name": kind} | _preset(kind), given)
    # A file's own graphons, streams or graphs stand in place of the built-in ones.
    values |= {key: given[key] for key in ("graphons", "streams", "graphs") if key in given}
    given_flags = {key: value for key, value in (flags or {}).items() if value is not None}
    for change in (*map(_parse_assignment, assignments), given_flags):
        values = _merged(values, _with_absolute_paths(change, Path.cwd()))
    _drop_tables_of_unpicked_models(values, given.get("models"))
    with explained():
        return EXPERIMENTS[kind].model_validate(values | {"experiment": kind})


def as_toml(experiment: Experiment) -> str:
    """The settings as TOML text, which `load_experiment` reads back unchanged."""
    values = experiment.model_dump(mode="json", exclude_none=True)
    return tomli_w.dumps({key: value for key, value in values.items() if value != {}})


def _given_settings(name_or_file: str) -> dict[str, Any]:
    path = Path(name_or_file := concealed(name_or_file))
    if path.suffix.lower() == ".toml":
        return _read_file(path)
    is_graph = is_url(name_or_file) or path.exists() or path.suffix or is_ogb_name(name_or_file)
    if name_or_file in EXPERIMENTS or not is_graph:
        return {"experiment": name_or_file}
    given = {"experiment": "graph", "name": _name_of(path), "data": {"graph": name_or_file}}
    return _with_absolute_paths(given, Path.cwd())


def _name_of(path: Path) -> str:
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in path.stem)
    return name.strip("-")[:60] or "experiment"


def _drop_tables_of_unpicked_models(values: dict[str, Any], offered: Any) -> None:
    """`--models` may pick from a file's own models. A table for any other name is a mistake."""
    if isinstance(offered, list) and isinstance(values["models"], list):
        labels = [{label_of(str(name)) for name in names} for names in (offered, values["models"])]
        for table, label in product(("model", "grid"), labels[0] - labels[1]):
            if isinstance(values.get(table), dict):
                values[table].pop(label, None)


def _preset(kind: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("presets", f"{kind}.toml").read_text("utf-8"))


def _read_file(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    if "experiment" not in values:
        raise InputError(
            f'{path} must say which experiment it changes, in a line like experiment = "sbm". '
            f"Choose from: {', '.join(EXPERIMENTS)}."
        )
    return _with_absolute_paths({"name": _name_of(path)} | values, path.absolute().parent)


def _parse_assignment(assignment: str) -> dict[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not key or not equals:
        raise InputError(
            f"--set takes key=value, such as training.patience=400, not {assignment!r}."
        )
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def _merged(base: Any, change: Any) -> Any:
    """Tables merge key by key, unless the change is to another kind of data or of graphon."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    other_data = "kind" in base and change.get("kind", base["kind"]) != base["kind"]
    other_graphon = any(
        old in base and new in change
        for old, new in (("masses", "function"), ("function", "masses"))
    )
    if other_data or other_graphon:
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}


def _with_absolute_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A path in a file is relative to that file, and one in a flag to the working folder."""
    result = dict(values)
    for key, value in values.items():
        if isinstance(value, dict) and key not in ("model", "grid"):
            result[key] = _with_absolute_paths(value, folder)
        elif key == "models" and isinstance(value, list):
            result[key] = [anchored(v, folder) if isinstance(v, str) else v for v in value]
        elif key == "function" and isinstance(value, str):
            result[key] = anchored(value, folder)
        elif key in ("out", "folder") and isinstance(value, str | Path):
            result[key] = folder / expanded(value)
        elif key in _FILE_KEYS and _names_a_file(value):
            result[key] = str(folder / expanded(value))
        elif key == "attributes" and isinstance(value, str | list):
            tables = [value] if isinstance(value, str) else value
            result[key] = [
                str(folder / expanded(t)) if t != OWN_NODE_DATA and _names_a_file(t) else t
                for t in tables
            ]
        elif key == "text_model" and isinstance(value, str) and (folder / expanded(value)).is_dir():
            result[key] = str(folder / expanded(value))
    return result


def _names_a_file(value: Any) -> bool:
    return (
        isinstance(value, str)
        and value not in ("isomorphic", *NEGATIVE_KINDS)
        and not (is_ogb_name(value) or is_url(value))
    )
