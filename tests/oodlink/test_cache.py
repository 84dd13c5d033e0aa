import os
import subprocess
import sys

from oodlink import cache


def test_entries_that_are_not_used_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path))
    unused, used = (cache.cached("kind", name, lambda folder: {"a": 1}) for name in "ab")
    for entry in (unused, used):
        os.utime(entry.folder, (0, 0))
    assert cache.cached("kind", "b", lambda folder: None).reused
    cache._remove_unused.cache_clear()
    cache.cached("kind", "c", lambda folder: None)
    assert (unused.folder.exists(), used.read("a")) == (False, 1)


def test_kernels_are_cached_when_their_folder_and_the_users_cache_are_read_only(tmp_path):
    # A file in a folder's place cannot be written into, not even by root.
    for name in ("__pycache__", "user"):
        (tmp_path / name).touch()
    (tmp_path / "own.py").write_text(
        "from oodlink.compiled import kernel\n"
        "@kernel\ndef twice(x):\n    return 2 * x\n"
        "assert twice(2) == 4\n"
    )
    places = {"XDG_CACHE_HOME": str(tmp_path / "user"), "OODLINK_HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, tmp_path / "own.py"], env=os.environ | places, check=True)
    assert list(tmp_path.glob("home/cache/kernels/*/own.twice*.nbc"))
