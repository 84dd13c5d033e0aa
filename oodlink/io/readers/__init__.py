"""Turning files and Python objects into graphs. `reading.read_source` is the way in."""
