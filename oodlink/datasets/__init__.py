"""The graphs that experiments run on, and how each is split."""
