"""Reads node tables, matches their rows to a graph's nodes, and encodes their columns."""
