"""Prefect tasks, each a thin call into the library, and the MLflow adapter."""

from tasks.environment import configure_environment

# Prefect and MLflow read these settings when they are imported.
configure_environment()
