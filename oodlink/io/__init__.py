"""Reading graphs, writing results, and the stored formats."""
