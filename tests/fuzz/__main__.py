"""A long run of every fuzzer: `python -m tests.fuzz --minutes 60`. It needs the extra `fuzz`."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tests.running import PROJECT

# Each kind of input, and its share of the time. The property tests take about the rest.
_GUIDED = {"text": 0.3, "binary": 0.1, "lists": 0.1, "tables": 0.15, "queries": 0.05}
_SCALE_PER_MINUTE = 3


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--folder", type=Path, default=PROJECT / ".fuzz", help="kept between runs")
    given = parser.parse_args()
    folder = given.folder.absolute()
    environment = os.environ | {
        "OODLINK_FUZZ_SCALE": str(max(round(_SCALE_PER_MINUTE * given.minutes), 1)),
        # Kernels check no bounds unless told to, and those that do need a cache of their own.
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
    }
    commands = [["pytest", "tests/fuzz", "--quiet"]]
    for kind, share in _GUIDED.items():
        seconds = max(round(60 * share * given.minutes), 1)
        commands.append(
            ["tests.fuzz.guided", kind, folder, folder / kind, f"-max_total_time={seconds}"]
        )
    statuses = [
        subprocess.run([sys.executable, "-m", *command], cwd=PROJECT, env=environment).returncode
        for command in commands
    ]
    findings = sorted((folder / "findings").glob("*"))
    print(*findings or ["No input was kept as a finding."], sep="\n")
    return int(any(statuses) or bool(findings))


if __name__ == "__main__":
    sys.exit(main())
