"""A copy of any matrix as compressed rows, for work that regroups or subtracts rows."""

from typing import Any

import numpy as np

from logitkit.matrix.base import Matrix
from logitkit.matrix.columnar import Columnar
from logitkit.matrix.sparse import Sparse

ROUNDING = 4 * np.finfo(float).eps  # values that differ by less than this share are the same value


def compressed(X: Matrix) -> Any:
    """X - center as a SciPy CSR array, without the intercept. A category takes one entry a row."""
    from scipy import sparse

    count, width = X.shape
    if isinstance(X, Sparse):
        lengths = X.spans[1] - X.spans[0]
        edges = np.append(0, lengths.cumsum())
        at = np.arange(edges[-1]) + np.repeat(X.spans[0] - edges[:-1], lengths)
        return sparse.csr_array((X.data[at].astype(np.float64), X.indices[at], edges), shape=X.shape)
    columns, values = X.numbers(np.arange(count))
    center = X.center[columns]
    if center.any():
        values = values - center
        values[np.abs(values) < ROUNDING * np.abs(center)] = 0.0
    places = np.broadcast_to(np.arange(width, dtype=np.int32)[columns], values.shape)
    if isinstance(X, Columnar) and X.codes:
        present = X.codes.places > 0
        places = np.hstack([places, X.codes.places.astype(np.int32) - present])
        values = np.hstack([values, present if X.codes.values is None else present * X.codes.values])
    entries = np.array(values, np.float64, order="C").ravel(), places.flatten()
    rows = sparse.csr_array((*entries, np.arange(count + 1) * values.shape[1]), shape=X.shape)
    rows.eliminate_zeros()
    return rows
