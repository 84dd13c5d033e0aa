"""Compiled graph kernels. Each is tested against a literal loop over its definition."""
