"""Prefect flows: the wiring of tasks into experiments."""

# Importing `tasks` sets Prefect's environment, which has to come before Prefect's own import.
import tasks  # noqa: F401
