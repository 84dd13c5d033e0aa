"""Prefect tasks, each a thin call into the library."""

# This sets Prefect's environment, which has to come before Prefect's own import.
import oodlink.ops  # noqa: F401
