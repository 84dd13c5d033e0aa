"""The loader that is copied into every MLflow model, and imported from there by MLflow.

A copy outlives the oodlink that wrote it, so it holds no logic of its own. It must not import
`tasks`, which a `tasks.py` in the server's working folder would shadow.
"""

import logging
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

SAVED_MODEL = "saved_model"
SAVED_GRAPH = "saved_graph"


class _RefuseUnknownParams(logging.Filter):
    """MLflow drops a param that the signature lacks before any model sees it, and only logs that.

    A misspelt `top_k` would then be answered with something else. The line in the log lists the
    known params, which tells this model's from those of any other in the process.
    """

    def __init__(self, known: set[str]) -> None:
        super().__init__()
        self._known = known

    def filter(self, record: logging.LogRecord) -> bool:
        unknown, _, known = record.getMessage().partition(" are ignored for inference.")
        if known and all(repr(name) in known for name in self._known):
            message = f"{unknown}. This model takes {', '.join(sorted(self._known))}."
            raise MlflowException.invalid_parameter_value(message)
        return logging.getLogger("mlflow").isEnabledFor(record.levelno)


class _Pyfunc:
    def __init__(self, folder: Path) -> None:
        try:
            from oodlink.serving import PARAMS, PairScorer
        except ModuleNotFoundError as error:
            raise MlflowException(
                f"This model needs oodlink, which is not on PyPI ({error}). Install oodlink from "
                "its source, and give MLflow's commands --env-manager local."
            ) from None
        self._scorer = PairScorer.load(folder / SAVED_MODEL, folder / SAVED_GRAPH)
        logger = logging.getLogger("mlflow.models.utils")
        logger.addFilter(_RefuseUnknownParams(set(PARAMS)))
        # The filter must see the line even where MLflow's warnings are turned off.
        logger.setLevel(min(logger.getEffectiveLevel(), logging.WARNING))

    def predict(self, pairs: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        from oodlink import InputError

        try:
            return self._scorer.answer(pairs, params)
        except InputError as error:
            # MLflow's server answers any other exception with a traceback.
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(folder: str) -> _Pyfunc:
    return _Pyfunc(Path(folder))
