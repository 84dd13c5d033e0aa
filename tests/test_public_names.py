"""The version ranges of Prefect and MLflow protect only their public names."""

import ast

import pytest

from tests.running import PROJECT

LIBRARIES = {"prefect", "prefect_dask", "mlflow"}


def private_imports(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return [
        name
        for name in names
        if name.partition(".")[0] in LIBRARIES
        and any(part.startswith("_") and not part.endswith("__") for part in name.split("."))
    ]


@pytest.mark.parametrize("package", ["oodlink", "flows", "tasks"])
def test_no_private_name_is_imported(package):
    found = {path: private_imports(path.read_text()) for path in (PROJECT / package).rglob("*.py")}
    assert found
    assert {path: names for path, names in found.items() if names} == {}


def test_private_modules_and_names_are_recognized():
    source = (
        "import prefect._internal.concurrency, numpy._core\n"
        "from prefect import __version__, flow\n"
        "def later():\n"
        "    from mlflow.tracking import _get_store\n"
    )
    assert private_imports(source) == [
        "prefect._internal.concurrency",
        "mlflow.tracking._get_store",
    ]
