"""The public interface as text, a line for each thing that a user's program can rely on.

`python -m tests.interface` prints it, and `tests/stored/interface.txt` holds what was released.
"""

import dataclasses
import inspect
import re
from typing import get_args

import pydantic
import typer

import oodlink
from oodlink.cli.main import app
from oodlink.data.samplers import SAMPLERS
from oodlink.experiments.loading import EXPERIMENTS
from oodlink.io.readers.formats.registry import FORMATS
from oodlink.learning.evaluation.result import Evaluation
from oodlink.learning.metrics import METRICS
from oodlink.learning.training import History
from oodlink.models.registry import MODELS
from oodlink.prediction.explanation import Explanation
from oodlink.prediction.findings import SelfCheck
from oodlink.prediction.forecasting.result import Forecast
from oodlink.prediction.result import Prediction
from oodlink.servers.job_settings import FLOWS
from oodlink.tuning.result import Tuning

# Users get these from a call, and never make one.
RETURNED = Prediction, Forecast, SelfCheck, Explanation, Evaluation, History, Tuning


def python_lines():
    for name in oodlink.__all__:
        thing = getattr(oodlink, name)
        if not inspect.isclass(thing):
            yield f"{name}{_parameters(thing)}"
        elif issubclass(thing, Exception):
            yield f"{name}: {', '.join(base.__name__ for base in thing.__bases__)}"
        else:
            yield f"{name}{_parameters(thing.__init__)}"
            yield from _members(thing)
    for returned in RETURNED:
        yield from _members(returned)


def commands():
    return typer.main.get_command(app).commands


def command_lines():
    for name, command in commands().items():
        arguments = [p.metavar for p in command.params if p.param_type_name == "argument"]
        yield " ".join(["oodlink", name, *arguments])
        for option in (p for p in command.params if p.param_type_name == "option"):
            default = "" if option.default is None else f" = {option.default}"
            spellings = "/".join([*option.opts, *option.secondary_opts])
            yield f"oodlink {name} {spellings}{', required' if option.required else default}"


def choice_lines():
    for name, model in MODELS.items():
        yield f"model {name}{_parameters(model.__init__)}"
    for kind, names in {"metric": METRICS, "format": FORMATS, "sampler": SAMPLERS}.items():
        yield from (f"{kind} {name}" for name in names)
    first_with = {}
    for name, settings in EXPERIMENTS.items():
        if first_with.setdefault(settings, name) == name:
            yield from (f"experiment {name}: {key}" for key in sorted(set(_keys(settings))))
        else:
            yield f"experiment {name} has the keys of {first_with[settings]}"
    for name, flow in FLOWS.items():
        yield f"job {name} is the flow {flow.name}"
        yield from (f"job {name}: {key}" for key in sorted(set(_keys(flow.settings))))


def lines():
    return [*python_lines(), *command_lines(), *choice_lines()]


def _members(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    own = (base for base in kind.__mro__ if base.__module__.startswith("oodlink"))
    names = {field.name for field in fields}.union(*map(vars, own), _documented_attributes(kind))
    # scikit-learn adds methods such as set_fit_request.
    for name in sorted(n for n in names if not n.startswith("_") and not n.endswith("_request")):
        member = getattr(kind, name, None)
        yield f"{kind.__name__}.{name}{_parameters(member) if callable(member) else ''}"


def _documented_attributes(kind):
    listed = (inspect.getdoc(kind) or "").partition("Attributes:\n")[2].partition("\n\n")[0]
    return re.findall(r"^ {4}(\w+):", listed, re.M)


def _parameters(function):
    """Without annotations, which differ between versions of Python and NumPy."""
    if not function.__module__.startswith("oodlink"):
        return "()"
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def _keys(annotation, prefix=""):
    """The dotted keys of a settings class."""
    if inspect.isclass(annotation) and issubclass(annotation, pydantic.BaseModel):
        for name, field in annotation.model_fields.items():
            key = prefix + (field.alias or name)
            yield from list(_keys(field.annotation, f"{key}.")) or [key]
    elif inspect.isclass(annotation) and dataclasses.is_dataclass(annotation):
        yield from (prefix + field.name for field in dataclasses.fields(annotation))
    for inner in get_args(annotation):
        yield from _keys(inner, prefix)


if __name__ == "__main__":
    print(*lines(), sep="\n")
