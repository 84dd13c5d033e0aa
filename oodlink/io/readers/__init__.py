"""Reads graphs from files and Python objects. The entry point is `reading.read_source`."""
