"""The manual's examples run, and its links lead somewhere.

| block | what is done with it |
|---|---|
| with `title="FILE"` | saved, for the blocks below it |
| `python` | run |
| `console` | run, and its output compared. `...` stands for any text |
| `sh` | these take long or need your files, so oodlink's commands are only parsed |
| `toml` | loaded |
"""

import doctest
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from oodlink.experiments.loading import load_experiment
from oodlink.servers.jobs import load_jobs
from tests import interface
from tests.graphs import needs_dgl
from tests.running import PROJECT, oodlink

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


class Block(NamedTuple):
    language: str
    file: str
    text: str


def blocks_of(page):
    found = re.findall(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', page.read_text(), re.S | re.M)
    return [Block(*parts) for parts in found]


def blocks_in(language):
    return [
        pytest.param(
            block.text, id=f"{page.name}-{place}", marks=[needs_dgl] * ("dgl" in block.text)
        )
        for page in PAGES
        for place, block in enumerate(blocks_of(page))
        if block.language == language and not block.file
    ]


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(PROJECT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")


@pytest.mark.parametrize("code", blocks_in("python"))
def test_python_examples_run(code):
    exec(code, {"__name__": "example"})


@pytest.mark.parametrize("text", blocks_in("toml"))
def test_settings_files_are_accepted(text):
    Path("example.toml").write_text(text)
    if text.startswith("experiment"):
        assert load_experiment("example.toml", {}).name == "example"
    elif "[jobs." in text:
        assert load_jobs(Path("example.toml"))
    else:
        assert text.startswith("[project.entry-points")


@pytest.mark.parametrize("script", blocks_in("sh"))
def test_commands_are_understood(script):
    for line in script.replace("\\\n", "").splitlines():
        # Brackets mark a summary of the syntax.
        if line.startswith("oodlink ") and "[" not in line:
            _, name, *arguments = shlex.split(line, comments=True)
            assert interface.commands()[name].make_context(name, arguments).args == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.name
)
def test_sessions_print_what_is_shown(page, request):
    if re.search(r"^\$ oodlink (experiment|retrain)", page.read_text(), re.M):
        request.getfixturevalue("prefect")
    for block in blocks_of(page):
        if block.file:
            Path(block.file).write_text(block.text)
        if block.file == "jobs.toml":
            assert load_jobs(Path(block.file))
        if block.language == "console":
            for step in re.split(r"^\$ ", block.text, flags=re.M)[1:]:
                command, _, shown = step.partition("\n")
                printed = output_of(command)
                assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), (
                    f"$ {command}\n{printed}"
                )


def output_of(command):
    if command.startswith("oodlink "):
        result = oodlink(*shlex.split(command)[1:])
        assert result.returncode == (3 if "was refused" in result.stdout else 0), result.stderr
        return result.stdout
    return subprocess.check_output(command, shell=True, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def leads_somewhere(file, anchor):
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not leads_somewhere(*link)] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_links_to_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []
