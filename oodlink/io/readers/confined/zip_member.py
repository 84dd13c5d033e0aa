"""Unpacks one file of a zip archive in a child process.

Python limits how much deflate unpacks at a time, but not bzip2 or LZMA.
"""

import io
import zipfile


def load_member(data: bytes, name: str) -> bytes:
    return zipfile.ZipFile(io.BytesIO(data)).read(name)
