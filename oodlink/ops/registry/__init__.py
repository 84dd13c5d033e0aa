"""Models in MLflow's registry: versions, the champion, and the model that MLflow serves."""
