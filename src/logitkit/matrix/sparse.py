"""Compressed sparse rows."""

from typing import Any, Self

import numpy as np

from logitkit.kernels import sparse
from logitkit.matrix.base import Matrix, block_rows, first_non_finite, kernel_type


class Sparse(Matrix):
    """Rows keep their own start and end, so any choice of rows is a view."""

    takes_views = True
    narrowing_pays = 0.6

    def __init__(self, edges: np.ndarray, indices: np.ndarray, data: np.ndarray, columns: int) -> None:
        self.shape = (len(edges) - 1, columns)
        self.spans = (edges[:-1], edges[1:])
        self.indices = np.ascontiguousarray(indices).view(f"u{indices.itemsize}")
        self.data = np.ascontiguousarray(data, kernel_type(data.dtype))
        self.center = np.zeros(columns)
        filled = int(edges[-1]) / max(self.shape[0], 1)
        self.row_bytes = 12 * filled + 8
        self.block_rows = block_rows(self.row_bytes)
        self.pass_cost = 10 + 1.5 * filled
        self.gram_cost = 10 + 2 * filled + 2 * filled**2

    def columns(self, columns: np.ndarray) -> "Sparse":
        places = np.full(self.shape[1], -1, np.int32)
        places[columns] = np.arange(len(columns))
        room = int((self.spans[1] - self.spans[0]).sum()) + 1  # memory that is never written is never taken
        edges = np.zeros(self.shape[0] + 1, self.spans[0].dtype)
        indices, data = np.empty(room, self.indices.dtype), np.empty(room, self.data.dtype)
        sparse.select(self.spans, self.indices, self.data, places, edges, indices, data)
        return Sparse(edges, indices[: edges[-1]], data[: edges[-1]], len(columns))

    def rows(self, start: int, stop: int) -> Self:
        return self._choose(slice(start, stop))

    def take(self, rows: np.ndarray) -> Self:
        return self._choose(rows)

    def _choose(self, rows: np.ndarray | slice) -> Self:
        starts, ends = self.spans[0][rows], self.spans[1][rows]
        return self._with(spans=(starts, ends), shape=(len(starts), self.shape[1]))

    def compressed(self) -> Any:
        from scipy.sparse import csr_array

        starts, ends = self.spans
        whole = (
            self
            if not starts[:1].any() and np.array_equal(starts[1:], ends[:-1])
            else self.columns(np.arange(self.shape[1]))
        )
        edges = np.insert(whole.spans[1], 0, 0)
        data, indices = whole.data[: edges[-1]], whole.indices[: edges[-1]]
        return csr_array((data.astype(np.float64), indices.astype(edges.dtype), edges), self.shape)

    def row_squares(self) -> np.ndarray:
        squares = np.zeros(self.shape[0])
        sparse.row_squares(self.spans, self.data, squares)
        return squares

    def numbers(self, rows: np.ndarray) -> tuple[slice, np.ndarray]:
        return slice(0), np.empty((len(rows), 0))

    def non_finite(self) -> tuple[int, int, float] | None:
        if (row := self._first_non_finite_row()) is None:
            return None
        start = self.spans[0][row]
        place = start + first_non_finite(self.data[start : self.spans[1][row]])
        return row, int(self.indices[place]), self.data[place]

    def times(self, coef: np.ndarray) -> np.ndarray:
        z = np.full((self.shape[0], *coef.shape[1:]), coef[0])
        add = sparse.add_times if coef.ndim == 1 else sparse.add_times_many
        if coef[1:].any():  # not so at the start of a fit
            add(self.spans, self.indices, self.data, coef[1:], z)
        return z

    def add_transposed(
        self, r: np.ndarray, out: np.ndarray, h: np.ndarray | None = None, squares: np.ndarray | None = None
    ) -> None:
        out[0] += r.sum(axis=0)
        if r.ndim == 2:
            sparse.add_transposed_many(self.spans, self.indices, self.data, r, out[1:])
            return
        if h is not None and squares is not None:
            squares[0] += h.sum()
            squares = squares[1:]
        sparse.add_transposed(self.spans, self.indices, self.data, r, out[1:], h, squares)

    def add_half_gram(self, h: np.ndarray, out: np.ndarray, rough: bool = False) -> None:
        self.add_transposed(h, out[0])
        out[0, 0] -= 0.5 * h.sum()
        sparse.add_half_gram(self.spans, self.indices, self.data, h, out, np.uintp(1))

    def quadratic_forms(self, matrix: np.ndarray) -> np.ndarray:
        forms = 2 * self.times(matrix[0]) - matrix[0, 0]
        sparse.add_quadratic_forms(self.spans, self.indices, self.data, matrix[1:, 1:], forms)
        return forms

    def add_by_group(self, r: np.ndarray, groups: np.ndarray, out: np.ndarray) -> None:
        np.add.at(out[:, 0], groups, r)
        sparse.add_by_group(self.spans, self.indices, self.data, r, groups, out[:, 1:])
