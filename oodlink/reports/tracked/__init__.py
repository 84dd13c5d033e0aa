"""The tables and charts of `oodlink compare`, made from runs that were read from MLflow."""
