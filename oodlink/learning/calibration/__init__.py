"""Odds at the real base rate of a graph, and fine-tuning against its hardest unlinked pairs."""
