"""A matrix laid out row by row, as stochastic descent reads it, and its standardised copy."""

from typing import Any

import numpy as np
from scipy import sparse

from logitkit.matrix import Matrix
from logitkit.matrix.dense import Dense
from logitkit.matrix.sparse import Sparse

_FITS_IN_FULL = 2**24  # cells
_BLOCK = 2048  # rows that are transposed within the cache


def by_rows(X: Matrix) -> Any:
    """A C-ordered array or a CSR matrix. One that already is either is not copied."""
    if isinstance(X, Dense):
        return np.ascontiguousarray(X.values)
    if isinstance(X, Sparse):
        indptr = np.append(X.spans[0], X.spans[1][-1])
        data = X.data if X.data.dtype.kind == "f" else X.data.astype(np.float64)
        return sparse.csr_array((data, X.indices.view(f"i{X.indices.itemsize}"), indptr), X.shape)
    if X.numbers(np.arange(0))[1].shape[1] < X.shape[1]:
        return X.compressed()
    full = np.empty(X.shape)
    for start in range(0, len(full), _BLOCK):
        columns, values = X.numbers(np.arange(start, min(start + _BLOCK, len(full))))
        full[start : start + _BLOCK, columns] = values
    return full


def standardized(X: Any, centered: bool) -> tuple[Any, np.ndarray, np.ndarray]:
    """(X - center) / scale, with the center and the scale. Variances divide by the number of rows."""
    if sparse.issparse(X):
        if X.shape[0] * X.shape[1] > _FITS_IN_FULL:
            return _standardized_sparse(X, centered)
        X = X.toarray()
    # Measured from the first row, a constant column is exactly zero, and not rounding noise to be blown up.
    Z = np.subtract(X, X[0], dtype=np.float64)
    mean = Z.mean(axis=0)
    Z -= mean
    scale = _scale(np.einsum("ij,ij->j", Z, Z) / len(Z))
    if not centered:
        return np.divide(X, scale, out=Z), np.zeros(len(scale)), scale
    Z /= scale
    return Z, X[0] + mean, scale


def _standardized_sparse(X: Any, centered: bool) -> tuple[Any, np.ndarray, np.ndarray]:
    """Columns that are mostly zeros keep them: their means are within one deviation of zero already."""
    rows, width = X.shape
    X = X.astype(np.float64)
    X.sum_duplicates()
    filled = np.bincount(X.indices, minlength=width)
    first = X[[0]].toarray()[0]
    mean = first + (np.bincount(X.indices, X.data - first[X.indices], width) - (rows - filled) * first) / rows
    squares = np.bincount(X.indices, (X.data - mean[X.indices]) ** 2, width) + (rows - filled) * mean**2
    center, scale = mean * (centered & (2 * filled > rows)), _scale(squares / rows)
    Z = X - sparse.csr_array(np.ones((rows, 1))) @ sparse.csr_array(center[None])
    Z.data /= scale[Z.indices]
    return Z, center, scale


def _scale(variance: np.ndarray) -> np.ndarray:
    return np.where(variance > 0, np.sqrt(variance), 1.0)
