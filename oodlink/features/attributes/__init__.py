"""What the attributes of two nodes, and of the nodes around them, say of a pair."""
