"""Wrap users' arrays and columns as a `Matrix`, copying only what no kernel can read."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitkit.errors import DataError
from logitkit.kernels.threads import parallel_map
from logitkit.matrix.base import Matrix, kernel_type
from logitkit.matrix.columnar import Codes, Columnar, Numbers
from logitkit.matrix.dense import Dense
from logitkit.matrix.small import Small
from logitkit.matrix.sparse import Sparse

# Converting this many values takes less time than compiling kernels for their type would.
_CHEAP_TO_CONVERT = 2**20
_STRETCH = 2**16  # rows whose codes stay in cache while they are interleaved
_SMALL = 2**15  # values


@dataclass(frozen=True)
class Coded:
    """`width` columns, of which row i fills only column `codes[i]` (none if -1), with `values[i]` or 1."""

    codes: np.ndarray
    width: int
    values: np.ndarray | None = None


def is_sparse(X: Any) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and module.issparse(X)


def from_array(X: Any) -> Matrix:
    """A two-dimensional array-like or SciPy sparse matrix."""
    if not is_sparse(X):
        X = _numeric(X)
    if X.ndim != 2:
        raise DataError(
            f"X must have 2 dimensions (rows, columns), but has {X.ndim}. "
            "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
        )
    if X.dtype.kind == "c":
        raise DataError("Complex data not supported: X must hold real numbers.")
    if is_sparse(X):
        if 2 * X.nnz < X.shape[0] * X.shape[1]:
            csr = X.tocsr()
            return Sparse(csr.indptr, csr.indices, csr.data, X.shape[1])
        X = X.toarray()  # about as small, faster, and its columns can be centred
    if X.size <= _SMALL:
        return Small(np.ascontiguousarray(X, np.float64))
    X = X.astype(kernel_type(X.dtype), copy=False)
    if X.strides[0] == X.itemsize != X.strides[1]:
        return Columnar(X.shape, [Numbers(X.T, np.arange(1, X.shape[1] + 1))], None)
    return Dense(X)


def _numeric(X: Any) -> np.ndarray:
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        raise DataError("X has masked (missing) values. Drop or fill those rows first.")
    try:
        X = np.asarray(X)
        return X if X.dtype.kind in "biufc" else X.astype(np.float64)
    except ValueError as error:
        raise DataError(
            f"X must be a table of numbers: {error}. Pass text columns in a data frame."
        ) from None


def from_columns(parts: Sequence[np.ndarray | Coded], rows: int) -> Matrix:
    """One-dimensional arrays and coded groups, side by side in the order given."""
    by_type: dict[np.dtype, dict[int, np.ndarray]] = defaultdict(dict)
    coded: dict[int, Coded] = {}
    place = 1
    for part in parts:
        if isinstance(part, Coded):
            if part.width:
                coded[place] = part
            place += part.width
        else:
            by_type[kernel_type(part.dtype)][place] = part
            place += 1
    for dtype in list(by_type):
        if dtype != np.float64 and rows * len(by_type[dtype]) <= _CHEAP_TO_CONVERT:
            by_type[np.dtype(np.float64)] |= by_type.pop(dtype)
    groups = [
        Numbers([np.ascontiguousarray(array, dtype) for array in group.values()], np.array(list(group)))
        for dtype, group in by_type.items()
    ]
    return Columnar((rows, place - 1), groups, _interleave(coded, rows, place) if coded else None)


def _interleave(coded: dict[int, Coded], rows: int, size: int) -> Codes:
    """Lay each row's codes together, so that one sweep serves every category."""
    places = np.empty((rows, len(coded)), np.uint16 if size < 2**16 else np.uint32)
    scaled = any(part.values is not None for part in coded.values())
    values = np.empty(places.shape) if scaled else None

    def fill(rows: slice) -> None:
        for k, (first, part) in enumerate(coded.items()):
            codes = part.codes[rows]
            present, column = codes >= 0, codes.astype(places.dtype)
            column += first
            np.multiply(column, present, out=places[rows, k])
            if values is not None:
                values[rows, k] = (
                    present if part.values is None else np.where(present, part.values[rows], 0.0)
                )

    parallel_map(fill, [slice(start, start + _STRETCH) for start in range(0, rows, _STRETCH)])
    return Codes(places, values)
