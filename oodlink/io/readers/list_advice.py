"""Rewrites a reader's error message for a list of nodes or pairs, which has flags of its own."""

import re
from collections.abc import Collection

_AS_CSV = "Save it as CSV in UTF-8."
_BY_EDITING = {
    "columns": "Keep only two columns of names, or call them source and target.",
    "header": "If the first row names the columns, call them source and target.",
    "comments": "Put quotes around names that start with # or %.",
    "separator": "Put a comma or a tab between the cells.",
    "encoding": "Save it as UTF-8.",
    "format": _AS_CSV,
    "sheet": "Save the one sheet as a file of its own.",
    "key": "Unpack the one file first.",
}
_FLAG = re.compile(rf"(?<!\S)--(no-)?({'|'.join(_BY_EDITING)})(?![\w-])")
_ASIDE = re.compile(r",? or check the --separator( and --columns)?")


def advice_for_list(message: str, flag_prefix: str, flags: Collection[str]) -> str:
    """Give `flags` their prefix, and for any other flag say what to change in the file instead."""
    message = _ASIDE.sub("", message).replace("another --format", "another format")
    sentences = re.split(r"(?<=\.) (?=[A-Z])", message)
    for k, sentence in enumerate(sentences):
        if lacking := [name for _, name in _FLAG.findall(sentence) if name not in flags]:
            sentences[k] = _BY_EDITING[lacking[0]] if k else sentence
        else:
            prefix = flag_prefix.strip("-")
            sentences[k] = _FLAG.sub(rf"--\g<1>{prefix}-\g<2>", sentence)
    return " ".join(sentences)
