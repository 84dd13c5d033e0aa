import errno
import threading
import warnings

import pytest

from oodlink.ops.retraining.workspace import Workspace, exclusive
from oodlink.utils.errors import OodlinkError


def test_a_retraining_waits_for_its_turn_and_a_command_by_hand_does_not():
    has_begun, may_end = threading.Event(), threading.Event()

    def other_command():
        with exclusive("busy"):
            has_begun.set()
            may_end.wait(60)

    threading.Thread(target=other_command).start()
    has_begun.wait(60)
    with pytest.raises(OodlinkError, match="Try again"), exclusive("busy"):
        pass
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda *_: may_end.set()
        with exclusive("busy", wait=True) as workspace:
            assert may_end.is_set()
            assert workspace.scratch.is_dir()


def test_a_full_output_disk_is_named_and_leaves_all_files_as_they_were(tmp_path, monkeypatch):
    def copy_until_full(source, target):
        target.write_text("ne")
        if "report" in target.name:
            # As `shutil` raises it, with the source first.
            raise OSError(errno.ENOSPC, "No space left on device", str(source), None, str(target))

    workspace, out = Workspace(tmp_path / "home"), tmp_path / "out"
    drafts = {out / name: tmp_path / name for name in ("links.csv", "report.html")}
    out.mkdir()
    for place, draft in drafts.items():
        place.write_text("old")
        draft.write_text("new")
    workspace.keep_predictions("1", "key", drafts)
    monkeypatch.setattr("shutil.copyfile", copy_until_full)
    with pytest.raises(OodlinkError, match=f"Cannot write {out}/report.html: No space left"):
        workspace.publish_predictions("1")
    assert [path.read_text() for path in out.iterdir()] == ["old", "old"]
