"""`oodlink serve`: an HTTP service for the links of a graph that keeps growing."""
