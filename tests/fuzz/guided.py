"""Coverage-guided fuzzing of the readers with atheris.

    python -m tests.fuzz.guided KIND FOLDER FOLDER/KIND   # fuzz, with the corpus kept there
    python -m tests.fuzz.guided KIND FOLDER FILE          # repeat one finding

An input's first byte picks the file's name, its second the options, and the rest is the file.
All arguments after FOLDER go to libFuzzer.
"""

import re
import sys
import tempfile
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import atheris

from tests.fuzz.damage import TOKENS
from tests.running import PROJECT


def main(kind, folder, *more):
    # numba could not compile a kernel that atheris has instrumented, so those come first.
    for module in ("oodlink.graph", "oodlink.kernels.numbering"):
        import_module(module)
    with atheris.instrument_imports(include=["oodlink"]):
        from tests.fuzz import oracles, samples

    seeds, check = {
        "text": (samples.text_files(), oracles.check_graph_file),
        "binary": (samples.binary_files(), oracles.check_graph_file),
        "lists": (samples.text_files(samples.LISTS), oracles.check_list_file),
        "tables": (samples.text_files(samples.NODE_TABLES), oracles.check_node_table),
        "queries": (samples.text_files(samples.TYPED_LISTS), oracles.check_typed_list),
    }[kind]
    names, corpus = list(seeds), Path(folder) / kind
    corpus.mkdir(parents=True, exist_ok=True)
    for k, name in enumerate(names):
        for option in range(len(oracles.OPTIONS)):
            (corpus / f"{option}-{name}").write_bytes(bytes([k, option]) + seeds[name])

    def run(data):
        if len(data) < 2:
            return
        (path := Path(scratch) / names[data[0] % len(names)]).write_bytes(data[2:])
        try:
            check(path, oracles.OPTIONS[data[1] % len(oracles.OPTIONS)])
        except Exception as error:
            _keep(error, data, Path(folder) / "findings", kind)

    warnings.simplefilter("ignore")
    limits = ["-timeout=60", "-rss_limit_mb=2048", f"-artifact_prefix={folder}/findings/{kind}-"]
    (Path(folder) / "findings").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        hints = [f"-dict={_dictionary(seeds, Path(scratch))}", "-len_control=0", "-max_len=4096"]
        atheris.Setup([sys.argv[0], *limits, *hints, *more], run)
        atheris.Fuzz()


def _dictionary(seeds, folder):
    """Pieces for libFuzzer to insert: awkward ones, and the formats' own words."""
    words = {word for seed in seeds.values() for word in re.findall(rb"[*%<]*[A-Za-z]{3,20}", seed)}
    pieces = sorted(words | {token.encode() for token in TOKENS if token})
    lines = ("".join(f"\\x{byte:02x}" for byte in piece) for piece in pieces)
    (folder / "words").write_text("".join(f'"{line}"\n' for line in lines))
    return folder / "words"


def _keep(error, data, findings, kind):
    """The run goes on, and the shortest input for each place that fails is kept."""
    frames = traceback.extract_tb(error.__traceback__)
    own = tuple(str(PROJECT / part) for part in ("oodlink", "tests"))
    place = [frame for frame in frames if frame.filename.startswith(own)][-1]
    path = findings / f"{kind}-{Path(place.filename).stem}-{place.lineno}-{type(error).__name__}"
    if not path.exists() or len(data) <= path.stat().st_size:
        path.write_bytes(data)
        path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)))


if __name__ == "__main__":
    main(*sys.argv[1:])
