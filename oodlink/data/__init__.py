"""Graphs to learn from: graphons, generators, samples, hidden edges and negatives."""
