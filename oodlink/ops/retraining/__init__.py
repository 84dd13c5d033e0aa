"""Retraining a growing graph: checks on its input, the promotion gate, and what each run keeps."""
