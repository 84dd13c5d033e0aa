import traceback

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from oodlink import InputError, OodlinkError
from oodlink.ops.cache import cached, sharing
from oodlink.ops.shared_store import SharedStore


@pytest.fixture(params=["memory", "file"])
def url(request, tmp_path):
    url = f"{request.param}://{tmp_path}/store"
    with sharing(SharedStore(url)):
        yield url


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    def move(machine):
        monkeypatch.setenv("OODLINK_HOME", str(tmp_path / machine))

    move("first")
    return move


def make(folder):
    (folder / "model").mkdir()
    (folder / "model" / "weights").write_text("123")
    return {"value": 1}


def test_an_entry_holds_on_another_machine(url, move_to, tmp_path):
    entry = cached("test", ["a"], make)
    move_to("second")
    assert cached("test", ["a"], lambda folder: 1 / 0) == entry._replace(reused=True)
    assert entry.folder.is_relative_to(tmp_path / "second")
    assert (entry.read("value"), (entry.folder / "model/weights").read_text()) == (1, "123")


def test_what_was_made_before_there_was_a_store_is_published(move_to, tmp_path):
    entry = cached("test", ["a"], make)
    with sharing(SharedStore(str(tmp_path / "store"))):
        assert cached("test", ["a"], make).reused
        move_to("second")
        assert entry.read("value") == 1


@pytest.mark.parametrize("left", [None, b"", b'{"value.json": "'])
def test_an_upload_that_was_cut_short_does_not_count(url, move_to, left):
    cached("test", ["a"], make)
    files, root = fsspec.url_to_fs(url)
    [manifest] = files.glob(f"{root}/test/*/*.json")
    files.rm_file(manifest) if left is None else files.pipe_file(manifest, left)
    move_to("second")
    assert not (entry := cached("test", ["a"], make)).reused
    move_to("third")
    assert entry.read("value") == 1


def test_a_damaged_upload_is_never_used_and_is_made_again(url, move_to):
    entry = cached("test", ["a"], make)
    files, root = fsspec.url_to_fs(url)
    files.pipe_file(files.glob(f"{root}/**/weights")[0], b"12")
    move_to("second")
    with pytest.raises(OodlinkError, match="missing or damaged"):
        entry.read("value")
    assert not cached("test", ["a"], make).reused


def test_credentials_are_in_no_message():
    class Refusing(MemoryFileSystem):
        def ls(self, path, **options):
            raise PermissionError(f"p@ss-word is wrong for {path}")

    fsspec.register_implementation("refusing", Refusing, clobber=True)
    store = SharedStore("refusing://ada:p%40ss-word@bucket/x?signature=s3cret")
    with pytest.raises(OodlinkError, match="at refusing://bucket/x cannot be used") as caught:
        store.has("entry")
    shown = "".join(traceback.format_exception(caught.value)) + repr(store)
    assert "ss-word" not in shown
    assert "s3cret" not in shown


def test_an_unknown_kind_of_url_is_refused():
    with pytest.raises(InputError, match="Protocol not known"):
        SharedStore("nonsense://bucket").has("entry")
