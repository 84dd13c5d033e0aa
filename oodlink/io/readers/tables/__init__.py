"""Finds the header and the two endpoint columns of a table, for every tabular file format."""
