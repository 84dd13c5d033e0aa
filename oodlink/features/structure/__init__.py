"""The block `structure/1`: what a graph's links alone say about a pair."""
