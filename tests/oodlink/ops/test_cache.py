import os

from oodlink.kernels import compiling as compiled
from oodlink.ops import cache


def test_entries_that_are_not_used_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path))
    unused, used = (cache.cached("kind", name, lambda folder: {"a": 1}) for name in "ab")
    for entry in (unused, used):
        os.utime(entry.folder, (0, 0))
    assert cache.cached("kind", "b", lambda folder: None).reused
    cache.remove_unused.cache_clear()
    cache.cached("kind", "c", lambda folder: None)
    assert (unused.folder.exists(), used.read("a")) == (False, 1)


def test_kernels_are_cached_elsewhere_if_the_package_is_read_only(tmp_path, monkeypatch):
    # A file in a folder's place cannot be written into, not even by root.
    (tmp_path / "__pycache__").touch()
    monkeypatch.setattr(compiled, "_KERNELS", tmp_path)
    monkeypatch.setattr(compiled, "cache_folder", compiled.cache_folder.__wrapped__)
    monkeypatch.setattr(compiled.numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    assert compiled.kernel(lambda x: 2 * x)(2) == 4
    assert list((before := compiled.cache_folder()).glob("*/*.nbc"))
    assert before.is_relative_to(tmp_path / "user")
    (tmp_path / "called.py").write_text("edited = True")
    assert compiled.cache_folder() != before
