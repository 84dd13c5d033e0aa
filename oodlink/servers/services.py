"""The two kinds of server that `up` runs or uses."""

from typing import NamedTuple


class Service(NamedTuple):
    """`variable` names an existing server, and `api_path` follows the address of its page."""

    title: str
    variable: str
    api_path: str


SERVICES = {
    "prefect": Service("Prefect", "PREFECT_API_URL", "/api"),
    "mlflow": Service("MLflow", "MLFLOW_TRACKING_URI", ""),
}
