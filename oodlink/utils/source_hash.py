"""Hashes of code, so that a result made by other code is never reused."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib import metadata, util
from pathlib import Path
from types import ModuleType

_LIBRARIES = ("torch", "dgl", "numpy", "numba", "scipy", "scikit-learn")
# These only present results, and the import rules keep them out of everything that makes any.
_PRESENTATION = {"cli", "reports", "servers"}


@cache
def library_versions() -> dict[str, str]:
    versions = {"python": sys.version.split()[0]}
    for name in ("oodlink", *_LIBRARIES):
        versions[name] = next(
            (found.version for found in metadata.distributions(name=name)), "none"
        )
    return versions


@cache
def package_hash() -> str:
    """A hash of oodlink's own code and weights, and of the versions of its numerical libraries."""
    root = Path(__file__).parents[1]
    files = [
        path for path in root.rglob("*.py") if path.relative_to(root).parts[0] not in _PRESENTATION
    ]
    files += root.rglob("*.safetensors")
    files += (root.parent / "tasks").glob("*.py")
    return _hash(
        [repr(library_versions()).encode(), *(path.read_bytes() for path in sorted(files))]
    )


def source_hash(module: ModuleType) -> str:
    """A hash of a module, of the user's modules that it imports at any depth, and of the versions
    of the installed packages that those import."""
    own_package = module.__name__.partition(".")[0]
    sources: dict[Path, bytes] = {}
    installed: set[str] = set()
    waiting = [(Path(module.__file__), module.__package__ or "")] if module.__file__ else []
    while waiting:
        path, package = waiting.pop()
        if path in sources:
            continue
        sources[path] = path.read_bytes()
        for name in _imported_names(sources[path], package) if path.suffix == ".py" else ():
            top, *rest = name.split(".")
            if top == "oodlink" or top in sys.stdlib_module_names:
                continue
            for root in _locations(top):
                if top != own_package and _is_installed(root):
                    installed.add(top)
                else:
                    waiting += _files_on_the_way(root, top, rest)
    owners = metadata.packages_distributions() if installed else {}
    versions = sorted(metadata.version(name) for top in installed for name in owners.get(top, ()))
    return _hash([*sorted(sources.values()), repr(versions).encode()])


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError:
        return
    depth = len(package.split(".")) if package else 0
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= depth:
            base = util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _locations(top: str) -> list[Path]:
    """The file or folders of a top-level module, found without importing it."""
    try:
        spec = util.find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    return [Path(place) for place in places]


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("purelib"))


def _files_on_the_way(root: Path, top: str, rest: list[str]) -> list[tuple[Path, str]]:
    """The files that importing `top.rest` runs, each with the package that it is in."""
    if root.is_file():
        return [(root, "")]
    candidates, package = [(root / "__init__.py", top)], top
    for part in rest:
        candidates.append((root / f"{part}.py", package))
        root, package = root / part, f"{package}.{part}"
        candidates.append((root / "__init__.py", package))
    return [(path, package) for path, package in candidates if path.is_file()]


def _hash(parts: list[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
