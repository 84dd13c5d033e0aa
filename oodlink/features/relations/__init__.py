"""The feature block `relations/1`: rules that are counted on the graph, as columns and as words."""
