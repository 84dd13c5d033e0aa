"""Input and output: reading graphs, writing result tables, and saving graphs and splits."""
