"""The environment in which Prefect and MLflow run: quiet, private, and under `OODLINK_HOME`."""

import os
import warnings

from oodlink.utils.files import home_folder

NO_TELEMETRY = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def configure_environment() -> None:
    """Turn telemetry off, and set oodlink's defaults for Prefect and MLflow."""
    os.environ.update(NO_TELEMETRY)
    defaults = {
        # A home of its own also keeps out a profile that points at somebody's cloud account.
        "PREFECT_HOME": str(home_folder() / "prefect"),
        # Logs still reach the Prefect server. The terminal is for progress bars and errors.
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
        # Prefect's temporary server would start unasked, and outlive the command.
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
        # MLflow's default is to retry a dead server for minutes. These give up after about 8 s.
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
        "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
    # Prefect warns when it is imported before OODLINK_HOME exists, though it needs no folder yet.
    warnings.filterwarnings("ignore", "Failed to create the Prefect home directory")

    # A proxy cannot reach this machine's loopback servers.
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    hosts = dict.fromkeys(filter(None, [*listed.split(","), "127.0.0.1", "localhost"]))
    if listed != "*":
        os.environ.update(dict.fromkeys(["no_proxy", "NO_PROXY"], ",".join(hosts)))
