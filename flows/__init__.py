"""Prefect flows, with a file for each kind of work."""

# This sets Prefect's environment, which has to come before Prefect's own import.
import oodlink.ops  # noqa: F401
