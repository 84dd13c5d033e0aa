"""Runs in MLflow: where they are kept, how they are logged, and how they are found again."""
