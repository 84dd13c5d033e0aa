"""Checks that Python and the libraries have supported versions, and that they import."""

import platform
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from typing import TYPE_CHECKING

from oodlink.ops.doctor.findings import Check, Finding, pip_install
from oodlink.version import __version__

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_SHOWN = (
    "torch",
    "dgl",
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "scikit-learn",
    "ogb",
    "prefect",
    "mlflow",
)
# A right version of a library with machine code can still fail to load. Lower layers come first.
_COMPILED = {
    "numpy": "numpy",
    "scipy": "scipy.sparse",
    "numba": "numba",
    "torch": "torch",
    "safetensors": "safetensors",
    "scikit-learn": "sklearn",
    "pyarrow": "pyarrow",
    "pandas": "pandas",
    "python-calamine": "python_calamine",
    "matplotlib": "matplotlib",
}


def check_python() -> Iterator[Finding]:
    yield Finding("ok", f"oodlink {__version__}, in {Path(__file__).parents[2]}")
    system = f"{platform.system()} {platform.machine()}"
    yield Finding("ok", f"Python {platform.python_version()} on {system}, at {sys.executable}")
    if sys.platform == "win32":
        yield Finding("warning", "Flows and servers do not run on Windows.", "Use WSL for them.")


def check_versions() -> Iterator[Finding]:
    present = [f"{name} {version}" for name in _SHOWN if (version := _installed_version(name))]
    yield Finding("ok", ", ".join(present))
    yield from unmet_requirements(metadata.requires("oodlink") or [])


def unmet_requirements(lines: Iterable[str]) -> Iterator[Finding]:
    from packaging.requirements import Requirement

    for needed in filter(_applies_here, map(Requirement, lines)):
        version = _installed_version(needed.name)
        fix = pip_install(f"{needed.name}{needed.specifier}")
        # The torch back end stands in for DGL.
        if version is None and needed.name != "dgl":
            yield Finding("fault", f"{needed.name} is not installed.", fix)
        elif version and not needed.specifier.contains(version, prereleases=True):
            text = f"{needed.name} is {version}, but oodlink needs {needed.specifier}."
            yield Finding("fault", text, fix)


def loading_checks() -> list[Check]:
    """A check that imports each library, so that a crash names it. They report only failures."""
    return [
        Check(name, partial(_load, module), reinstall(name))
        for name, module in _COMPILED.items()
        if _installed_version(name)
    ]


def reinstall(name: str) -> str:
    if (version := _installed_version(name)) is None:
        from packaging.requirements import Requirement

        needs = map(Requirement, metadata.requires("oodlink") or [])
        ranges = (str(n.specifier) for n in needs if n.name == name and _applies_here(n))
        return pip_install(name + next(ranges, ""))
    command = pip_install("--force-reinstall", "--no-deps", f"{name}=={version}")
    # A build such as 2.13.0+cpu is not on PyPI, whose own has other dependencies.
    return f"{command} --index-url THE-INDEX-IT-CAME-FROM" if "+" in version else command


def _applies_here(needed: "Requirement") -> bool:
    return needed.marker is None or needed.marker.evaluate({"extra": ""})


def _load(module: str) -> list[Finding]:
    import_module(module)
    return []


def _installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
