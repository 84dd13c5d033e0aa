"""Embeds texts with a sentence-transformers model, which is loaded only when it is named."""

import os
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded


class TextModel:
    def __init__(self, name_or_folder: str) -> None:
        self.given, self.name = name_or_folder, PurePath(name_or_folder).name
        self._model: Any = None

    @property
    def was_used(self) -> bool:
        return self._model is not None

    def embed(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """A vector for each distinct text, and each cell's place among them."""
        if self._model is None:
            self._model = self._load()
        distinct = pc.unique(cells)
        vectors = self._model.encode(distinct.to_pylist(), show_progress_bar=False)
        return vectors, pc.index_in(cells, distinct).to_numpy()

    def _load(self) -> Any:
        folder = expanded(self.given)
        if not folder.is_dir() and (folder.exists() or self.given.startswith(("/", ".", "~"))):
            raise InputError(f"--text-model {self.given} is no folder.")
        # The hub's client reads these when it is imported.
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise InputError(
                "--text-model needs sentence-transformers. Install it with "
                "`pip install 'oodlink[text]'`."
            ) from None
        try:
            # On the CPU, so that a table has the same vectors wherever its graph is read.
            return SentenceTransformer(
                str(folder) if folder.is_dir() else self.given,
                device="cpu",
                trust_remote_code=False,
            )
        except MemoryError:
            raise
        except Exception as error:
            said = " ".join(str(error).split())[:200].rstrip(".")
            raise InputError(
                f"Cannot load --text-model {self.given} ({said}). Give a model on Hugging Face "
                "that needs no code of its own, such as sentence-transformers/all-MiniLM-L6-v2, or "
                "the folder of a saved one."
            ) from None
