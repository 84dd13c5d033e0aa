"""The manual's examples run, and its links lead somewhere."""

import re

import pytest

from tests.graphs import needs_dgl
from tests.running import PROJECT, succeeds

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}-{place}", marks=[needs_dgl] if "dgl" in code else [])
        for page in PAGES
        for place, code in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        )
        if language != "toml" or code.startswith("experiment")
    ]


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(PROJECT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code):
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("text", blocks("toml"))
def test_settings_files_are_accepted(text, tmp_path):
    (tmp_path / "example.toml").write_text(text)
    assert 'name = "example"' in succeeds("experiment", "example.toml", "--dry-run").stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_real_output(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    ((command, shown),) = re.findall(
        r"```console\n\$ oodlink (.*?)\n(.*?)```", PAGES[0].read_text(), re.S
    )
    assert succeeds(*command.split()).stdout == shown
