"""Operations: tracking, the registry, retraining, workers, the cache and `doctor`.

This is the lowest package that imports Prefect or MLflow.
"""

from oodlink.ops.environment import configure_environment

# Prefect and MLflow read these settings when they are imported.
configure_environment()
