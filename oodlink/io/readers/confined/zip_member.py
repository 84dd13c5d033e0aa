"""A file in a zip archive. Python bounds what deflate unpacks at a time, but not bzip2 or LZMA."""

import io
import zipfile


def load_member(data: bytes, name: str) -> bytes:
    return zipfile.ZipFile(io.BytesIO(data)).read(name)
