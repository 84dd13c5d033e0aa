"""Calling a parser in a child process, with a cap on its memory and its time.

Compiled parsers allocate whatever a header declares, and a failure in them kills the process.
"""

import io
import pickle
import signal
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from oodlink.io.readers.size_limits import parser_memory
from oodlink.utils.errors import InputError

Result = TypeVar("Result")

_BYTES_PER_SECOND = 32 * 2**20
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def call_confined(
    parser: Callable[..., Result], *arguments: Any, packed_bytes: int, advice: str
) -> Result:
    """`parser(*arguments)`, within the limits for a file of `packed_bytes`.

    Args:
        advice: What to do about a file that is past those limits.
    """
    memory = parser_memory(packed_bytes)
    seconds = memory // _BYTES_PER_SECOND
    child = subprocess.run(
        # With -P, no file in the working folder can stand in for a library.
        [sys.executable, "-P", "-c", _CHILD, *filter(None, sys.path)],
        input=pickle.dumps((parser, arguments, memory, seconds)),
        capture_output=True,
    )
    if child.returncode == 0:
        # Our own child made this pickle, of plain values. No byte of the file is taken as one.
        result, error = pickle.loads(child.stdout)
        if error is not None:
            raise error
        return result
    if b"MemoryError" in child.stderr or b"memory allocation of" in child.stderr:
        cost = f"{memory // 2**20:,} MiB of memory"
    elif child.returncode == -getattr(signal, "SIGXCPU", 0):
        cost = f"{seconds:,} seconds"
    elif child.returncode < 0:
        raise InputError(f"its parser ended with signal {-child.returncode}. It may be damaged.")
    else:
        # The child failed before it came to the file.
        raise ImportError(child.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    raise InputError(f"opening it takes over {cost}, the limit for a file of its size. {advice}")


def serve() -> None:
    """Run the parser in the child process that `call_confined` starts, and send back its result."""
    parser, arguments, memory, seconds = pickle.load(sys.stdin.buffer)
    _cap(memory, seconds)
    try:
        answer: tuple = parser(*arguments), None
    except MemoryError:
        raise
    except InputError as error:
        answer = None, error
    except BaseException as error:
        # A panic in Rust is no Exception, and not every error can be pickled.
        answer = None, InputError(f"it is damaged ({type(error).__name__}: {str(error)[:200]}).")
    pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)


def _cap(memory: int, seconds: int) -> None:
    """Allow this much beyond what the imports took, where the system can enforce it."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        pages = int(Path("/proc/self/statm").read_text().split()[0])
        caps = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: int(time.process_time()) + seconds,
            resource.RLIMIT_AS: pages * resource.getpagesize() + memory,
        }
        for kind, cap in caps.items():
            soft, hard = resource.getrlimit(kind)
            if soft == resource.RLIM_INFINITY or cap < soft:
                resource.setrlimit(kind, (cap, hard))


def load_member(data: bytes, name: str) -> bytes:
    return zipfile.ZipFile(io.BytesIO(data)).read(name)
