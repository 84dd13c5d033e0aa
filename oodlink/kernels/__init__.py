"""Graph loops compiled with numba. Each is tested against a literal loop over its definition."""
