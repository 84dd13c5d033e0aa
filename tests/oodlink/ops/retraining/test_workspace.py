import threading
import warnings

import pytest

from oodlink.ops.retraining.workspace import exclusive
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
