"""What was released stays, and the reference lists it."""

import re

import pytest

import oodlink
from tests import interface
from tests.running import PROJECT

REFERENCE = (PROJECT / "docs" / "reference.md").read_text()


def test_the_interface_is_the_one_on_record():
    released = (PROJECT / "tests" / "stored" / "interface.txt").read_text().splitlines()
    now = interface.lines()
    assert [line for line in released if line not in now] == [], (
        "Users' programs rely on these. A line may change only by gaining optional arguments."
    )
    assert [line for line in now if line not in released] == [], (
        "These would be public for good. If they are meant to be, add them to interface.txt."
    )


def test_the_reference_lists_each_python_name():
    listed = set(re.findall(r"`(\w+)[`(]", REFERENCE.partition("## Python")[2]))
    assert {*oodlink.__all__, *(kind.__name__ for kind in interface.RETURNED)} - listed == set()


@pytest.mark.parametrize("name", interface.commands())
def test_the_reference_lists_exactly_the_options_of_each_command(name):
    (row,) = re.findall(rf"^\| `{name}[ `].*", REFERENCE.partition("## Environment")[0], re.M)
    for group in re.findall(r"\*\w+\*", row):
        row += re.search(rf"^\| {re.escape(group)} .*", REFERENCE, re.M)[0]
    parameters = interface.commands()[name].params
    options = {p.opts[0] for p in parameters if p.param_type_name == "option"}
    assert set(re.findall(r"`(--[\w-]+)`", row)) == options
