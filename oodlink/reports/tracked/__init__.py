"""Tracked runs side by side, from plain records that the MLflow adapter reads."""
