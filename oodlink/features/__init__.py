"""What is known of a pair of nodes, in columns that mean the same in a graph of any size."""
