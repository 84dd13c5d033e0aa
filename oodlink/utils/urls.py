"""URLs of databases and remote files, and keeping their passwords out of all that is recorded.

Settings hold a URL with `***` for each secret. The whole URL waits in the environment, where the
processes that this one starts find it too.
"""

import hashlib
import os
import re
from urllib.parse import unquote

_HIDDEN = "***"
_SCHEME = r"[A-Za-z][\w+.:-]+://"
# People paste passwords that hold @ and / without escaping them, so the last @ ends one.
_SECRET = re.compile(
    r"(?i)(?P<label>://[^:/]*:(?=.+@)"
    r"|[?&;][\w.-]*(?:password|passwd|pwd|secret|token|key|sig|signature|odbc_connect)=)"
    r"(?P<secret>(?<=:).+(?=@)|[^&;]+)"
)


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(_SCHEME, source) is not None


def redacted(url: str) -> str:
    return _SECRET.sub(rf"\g<label>{_HIDDEN}", url) if is_url(url) else url


def concealed(text: str) -> str:
    """Redact a URL, or the one that ends `key=URL`, and keep it for `revealed`."""
    if found := re.search(rf"{_SCHEME}.*[^\"']", text):
        if (safe := redacted(found[0])) != found[0]:
            os.environ[_variable_for(safe)] = found[0]
        return text.replace(found[0], safe)
    return text


def revealed(url: str) -> str:
    """Where the password was never given, the URL has none, and the driver looks for its own."""
    return os.environ.get(_variable_for(url)) or url.replace(f":{_HIDDEN}@", "@")


def without_secrets(message: str, url: str) -> str:
    """A library that misreads a password may quote a piece of it as the host or the port."""
    for found in _SECRET.finditer(revealed(url)):
        secret = found["secret"]
        pieces = {secret, unquote(secret), *re.split(r"[@/:?#]", secret)} - {""}
        for piece in sorted(pieces, key=len, reverse=True):
            message = re.sub(rf"(?i)(?<![a-z\d]){re.escape(piece)}(?![a-z\d])", _HIDDEN, message)
    return message


def _variable_for(redacted_url: str) -> str:
    return f"OODLINK_SECRET_{hashlib.sha256(os.fsencode(redacted_url)).hexdigest()[:16].upper()}"
