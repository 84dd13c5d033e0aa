"""From a graph and a model to the likeliest missing links, with probabilities and reasons."""
