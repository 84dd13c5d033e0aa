"""Experiments as data: their settings, and the checks made before any work starts."""
