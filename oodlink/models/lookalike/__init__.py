"""The default model for real graphs, dense or sparse."""
