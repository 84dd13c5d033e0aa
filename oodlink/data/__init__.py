"""Training and test data: random graph models, node samples, edge splits and negative sampling."""
