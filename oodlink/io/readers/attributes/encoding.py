"""Encodes the values of one column as rows of length 1, whose dot product says how alike two are.

Each function takes the values that are there, and `rows`, their rising places among `length` rows.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.stats import rankdata
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import gen_batches

from oodlink.io.readers.attributes.fields import BLOCK_CELLS, MANY_NUMBERS
from oodlink.io.readers.attributes.guessing import UNSPACED

# The values of a `Column`, and its words.
Encoded = tuple[Any, tuple[str, ...] | None]

_MOST_TERMS = 30_000
_BUMPS = np.linspace(-0.0625, 1.0625, 10)
# Ranks that are a tenth apart are 0.85 alike, and a third apart 0.17.
_BUMP_WIDTH = 0.125
# Without spaces each character is a token, so that pairs of them stand for words. Python counts
# the vowel signs of Indian scripts as no part of a word.
_TOKEN = rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff]){{2,}}"
_PARTED = re.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


def encode_numbers(numbers: np.ndarray, rows: np.ndarray, length: int) -> Encoded:
    """By rank, so that neither the unit nor an outlier matters."""
    values, is_filled = np.zeros((length, len(_BUMPS)), np.float32), ~np.isnan(numbers)
    ranks = (rankdata(numbers[is_filled]) - 0.5) / is_filled.sum()
    bumps = rbf_kernel(ranks[:, None], _BUMPS[:, None], gamma=0.5 / _BUMP_WIDTH**2)
    values[rows[is_filled]] = normalize(bumps)
    return values, None


def encode_categories(cells: pa.Array, rows: np.ndarray, length: int) -> Encoded:
    counts, words = _counts(cells, np.arange(len(cells)), len(cells))
    return _spread(counts, rows, length), words


def encode_tags(lists: pa.Array, rows: np.ndarray, length: int) -> Encoded:
    owners = pc.list_parent_indices(lists).to_numpy()
    counts, words = _counts(lists.flatten(), owners, len(lists))
    return _spread(
        TfidfTransformer().fit_transform(counts.sign()) if words else counts, rows, length
    ), words


def encode_texts(cells: pa.Array, rows: np.ndarray, length: int) -> Encoded:
    vectorizer = TfidfVectorizer(
        token_pattern=_TOKEN,
        stop_words="english",
        ngram_range=(1, 2),
        min_df=2,
        max_features=_MOST_TERMS,
        sublinear_tf=True,
        dtype=np.float32,
    )
    try:
        weights = vectorizer.fit_transform(cells.to_pylist())
    except ValueError:
        # No term is in two rows.
        return sparse.csr_array((length, 0), dtype=np.float32), ()
    words = tuple(_PARTED.sub("", term) for term in vectorizer.get_feature_names_out())
    return _spread(weights, rows, length), words


def encode_vectors(matrix: Any, order: np.ndarray, rows: np.ndarray, length: int) -> Encoded:
    """`matrix[order]` are the vectors. They are read in blocks, since a copy may be too large."""
    width = matrix.shape[1]
    blocks = list(gen_batches(len(order), BLOCK_CELLS // width + 1))
    if sparse.issparse(matrix) and 2 * matrix.nnz < matrix.shape[0] * width:
        return _encode_sparse(matrix[order], rows, length), None

    def read(block: slice) -> np.ndarray:
        part = matrix[order[block]]
        part = (part.toarray() if sparse.issparse(part) else part).astype(float)
        part[~np.isfinite(part)] = np.nan
        return part

    scaler, entries, least = StandardScaler(), 0, 0.0
    with np.errstate(invalid="ignore", divide="ignore"):
        for block in blocks:
            part = _without_blank_rows(read(block))
            scaler.partial_fit(part)
            entries += int(np.count_nonzero(np.abs(part) > 0))
            least = np.nanmin(part, initial=least)
    if least >= 0 and 2 * entries < len(order) * width:
        parts = [sparse.csr_array(np.nan_to_num(read(block))) for block in blocks]
        return _encode_sparse(sparse.vstack(parts), rows, length), None
    values = np.zeros((length, width), np.float32)
    for block in blocks:
        scaled = (_without_blank_rows(read(block)) - scaler.mean_) / scaler.scale_
        values[rows[block]] = normalize(np.where(np.isnan(scaled), 0, scaled), copy=False)
    return values, None


def _without_blank_rows(part: np.ndarray) -> np.ndarray:
    """A long row of zeros is how a matrix says that a node has no vector."""
    if part.shape[1] >= MANY_NUMBERS:
        part[~part.any(axis=1)] = np.nan
    return part


def _encode_sparse(matrix: Any, rows: np.ndarray, length: int) -> Any:
    matrix = sparse.csr_array(matrix, dtype=float)
    matrix.sum_duplicates()
    matrix.data[~np.isfinite(matrix.data)] = 0
    matrix.eliminate_zeros()
    are_counts = matrix.data.min(initial=0) >= 0
    return _spread(
        TfidfTransformer().fit_transform(matrix) if are_counts else normalize(matrix), rows, length
    )


def _counts(cells: pa.Array, owners: np.ndarray, count: int) -> tuple[Any, tuple[str, ...]]:
    """How often each of `count` owners has each distinct text, and those texts in order."""
    words = pc.unique(cells).sort()
    places = owners, pc.index_in(cells, words).to_numpy()
    counts = sparse.csr_array((np.ones(len(cells), np.float32), places), (count, len(words)))
    return counts, tuple(words.to_pylist())


def _spread(matrix: Any, rows: np.ndarray, length: int) -> Any:
    matrix = sparse.csr_array(matrix, dtype=np.float32)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    kind = np.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else np.int64
    sizes = np.zeros(length + 1, kind)
    sizes[rows + 1] = np.diff(matrix.indptr)
    parts = matrix.data, matrix.indices.astype(kind), sizes.cumsum(dtype=kind)
    return sparse.csr_array(parts, (length, matrix.shape[1]))
