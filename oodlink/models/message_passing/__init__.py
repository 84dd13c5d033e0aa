"""The one interface through which layers see a graph, and its implementations."""
