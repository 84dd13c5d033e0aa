"""The experiment `attributes`: what a node table adds, for linked nodes and for new ones."""
