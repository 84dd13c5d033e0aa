import pytest

from oodlink import Graph, InputError, build_model
from oodlink.models import registry
from oodlink.models.plugins import _load_module, load_reference

MODEL = """
import torch
from oodlink import LinkModel
from {helper} import VALUE

class Constant(LinkModel):
    def forward(self, prepared, rows):
        return torch.full((len(rows),), VALUE)
"""


def test_editing_a_file_that_the_model_imports_changes_its_hash(tmp_path):
    (tmp_path / "mine.py").write_text(MODEL.format(helper="edited_helper"))
    hashes = []
    for value in (1.0, 2.0, 1.0):
        (tmp_path / "edited_helper.py").write_text(f"VALUE = {value}")
        load_reference.cache_clear()
        _load_module.cache_clear()
        hashes.append(registry.find_model(f"{tmp_path}/mine.py:Constant").code_hash)
    assert hashes[0] == hashes[2] != hashes[1]


def test_another_package_can_offer_a_model(tmp_path, monkeypatch):
    (tmp_path / "their_values.py").write_text("VALUE = 1.0")
    (tmp_path / "their_models.py").write_text(MODEL.format(helper="their_values"))
    (info := tmp_path / "theirs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[oodlink.models]\nconstant = their_models:Constant\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_entry_points", registry._entry_points.__wrapped__)
    assert type(build_model("constant")).__name__ == "Constant"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("class Mine: pass", "not a subclass of oodlink.LinkModel"),
        ("class Mina: pass", "Did you mean 'Mina'"),
        ("\n1 / 0", r"ZeroDivisionError.*mine\.py, line 2"),
        ("class Mine(", "SyntaxError"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, source, cause):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        build_model(f"{tmp_path}/mine.py:Mine")


def test_two_models_each_get_the_helper_beside_them(tmp_path):
    for value in (1.0, 2.0):
        (folder := tmp_path / f"v{value}").mkdir()
        (folder / "twin_helper.py").write_text(f"VALUE = {value}")
        (folder / "mine.py").write_text(MODEL.format(helper="twin_helper"))
        model = build_model(f"{folder}/mine.py:Constant")
        assert model.score(Graph.from_edges([(0, 1)]), [(0, 1)]) == [value]
