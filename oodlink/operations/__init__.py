"""Unattended work on a growing graph: its settings, its checks and the promotion gate."""
