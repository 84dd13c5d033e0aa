"""`oodlink doctor`: checks the installation, and prints a fix for each problem."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from typer import Exit

from oodlink.cli.options import AsJson
from oodlink.cli.up import MLFLOW_PORT, PREFECT_PORT
from oodlink.ops.doctor.findings import Check, Finding, run_checks


def doctor(as_json: AsJson = False) -> None:
    """Check versions, devices, the back end, folders and servers, and say how to fix problems."""
    found = []
    for topic, finding in run_checks(_checks()):
        found.append({"topic": topic} | asdict(finding))
        if not as_json:
            _print(topic, finding)
    faults, warnings = (
        sum(row["status"] == kind for row in found) for kind in ("fault", "warning")
    )
    if as_json:
        print(json.dumps({"ok": not faults, "findings": found}, indent=2))
    else:
        print(
            f"\nFaults: {faults}. Warnings: {warnings}." if faults or warnings else "\nAll is well."
        )
    raise Exit(1 if faults else 0)


def _checks() -> list[Check]:
    from oodlink.ops.doctor import devices, folders, libraries

    return [
        Check("versions", libraries.check_python),
        Check("versions", libraries.check_versions),
        *libraries.loading_checks(),
        Check("devices", devices.check_processor),
        Check("devices", devices.check_gpus),
        Check("back end", devices.check_backend),
        Check("back end", devices.check_kernels),
        Check("folders", folders.check_home),
        Check("folders", folders.check_data),
        Check("servers", _check_prefect, libraries.reinstall("prefect")),
        Check("servers", _check_mlflow, libraries.reinstall("mlflow")),
        Check("servers", _check_dask),
    ]


def _check_prefect() -> Iterator[Finding]:
    from oodlink.servers.health_checks import check_prefect

    return check_prefect(PREFECT_PORT)


def _check_mlflow() -> Iterator[Finding]:
    from oodlink.servers.health_checks import check_mlflow

    return check_mlflow(MLFLOW_PORT)


def _check_dask() -> Iterator[Finding]:
    from oodlink.servers.health_checks import check_dask

    return check_dask()


def _print(topic: str, finding: Finding) -> None:
    lead = f"{finding.status:<8} {topic:<9} "
    print(lead + finding.text, flush=True)
    if finding.fix:
        print(f"{'Fix:':>{len(lead) - 1}} {finding.fix}", flush=True)
