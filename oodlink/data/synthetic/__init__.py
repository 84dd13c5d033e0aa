"""Seeded generators of graphs that resemble real ones. `mixture` draws from all of them."""
