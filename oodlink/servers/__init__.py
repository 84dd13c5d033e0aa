"""The Prefect and MLflow servers, and running flows on them: for commands and for `up`."""

# This sets Prefect's environment, which has to come before Prefect's own import.
import oodlink.ops  # noqa: F401
