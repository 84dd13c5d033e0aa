"""Searching for a model's best settings on a graph, with Optuna."""
