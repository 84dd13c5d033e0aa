"""`evaluate`: models on hidden edges, trained on a sample and on the whole graph."""
