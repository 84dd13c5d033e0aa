"""Prefect flows, one to a file."""

# This sets Prefect's environment, which has to come before Prefect's own import.
import oodlink.ops  # noqa: F401
