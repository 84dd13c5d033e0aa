"""Running the command line as a user does."""

import contextlib
import io
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

PROJECT = Path(__file__).parent.parent
PROGRAM = str(Path(sys.executable).with_name("oodlink"))


def hear_ctrl_c():
    """A `preexec_fn`. A suite that was started in the background would hand on its deafness."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def oodlink(*arguments):
    """The program's `main` in this process, which saves importing torch again."""
    from oodlink.cli.main import main

    out, err, command = io.StringIO(), io.StringIO(), ["oodlink", *map(str, arguments)]
    with (
        mock.patch("sys.argv", command),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as ending:
            return subprocess.CompletedProcess(command, ending.code, out.getvalue(), err.getvalue())
    raise AssertionError("main() must end with an exit status")


def succeeds(*arguments):
    result = oodlink(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def refusal(*arguments):
    """The message with which bad input is refused."""
    result = oodlink(*arguments)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr
