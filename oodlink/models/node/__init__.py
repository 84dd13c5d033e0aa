"""Models that embed each node, and score a pair from its two embeddings."""
