"""A row-major array."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from logitkit.kernels import dense
from logitkit.kernels.threads import parallel_map, thread_count
from logitkit.matrix.base import NARROW, ByColumn, Matrix, block_rows, first_non_finite, half_gram, scratch

_ALL = np.empty(0, np.intp)


class Dense(Matrix):
    takes_views = True

    def __init__(self, values: np.ndarray) -> None:
        step, remainder = divmod(values.strides[0], values.itemsize)
        if values.strides[1] != values.itemsize or remainder or step < values.shape[1]:
            values = np.ascontiguousarray(values)
        self.values, self.chosen = values, _ALL
        self.shape = values.shape
        columns = values.shape[1]
        self.center = np.zeros(columns)
        self.row_bytes = columns * max(values.itemsize, 4)
        self.block_rows = block_rows(self.row_bytes)
        self.suits_blas = columns >= 64
        self.pass_cost = 4 + 0.4 * columns
        self.gram_cost = 4 + 0.8 * columns + 0.022 * columns**2

    @property
    def _stored(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What kernels read. Rows come with the gaps between them, so that X[:, :-1] needs no copy."""
        values = self.values
        if not values.flags.c_contiguous:
            values = as_strided(values, (len(values), values.strides[0] // values.itemsize), values.strides)
        return values, self.chosen, self.center

    def rows(self, start: int, stop: int) -> Self:
        shape = (stop - start, self.shape[1])
        if len(self.chosen):
            return self._with(chosen=self.chosen[start:stop], shape=shape)
        return self._with(values=self.values[start:stop], shape=shape)

    def take(self, rows: np.ndarray) -> Self:
        return self._with(chosen=self._find(rows), shape=(len(rows), self.shape[1]))

    def columns(self, columns: np.ndarray) -> Matrix:
        values = np.empty((self.shape[0], len(columns)), self.values.dtype)
        dense.gather(*self._stored[:2], columns, values)
        return Dense(values).centered(self.center[columns])

    def by_column(self, columns: np.ndarray) -> ByColumn:
        count = self.shape[0]
        strip, step = (
            np.empty((len(columns), count)),
            max(-(-count // thread_count()), 2**16 // (len(columns) + 1)),
        )

        def fill(start: int) -> None:
            dense.transpose(*self._stored, columns, start, min(start + step, count), strip)

        parallel_map(fill, range(0, count, step))
        return np.arange(len(columns) + 1) * count, None, strip.ravel()

    def _find(self, rows: np.ndarray) -> np.ndarray:
        return self.chosen[rows] if len(self.chosen) else np.ascontiguousarray(rows, np.intp)

    def numbers(self, rows: np.ndarray) -> tuple[slice, np.ndarray]:
        return slice(None), self.values[self._find(rows)]

    def non_finite(self) -> tuple[int, int, float] | None:
        if (row := self._first_non_finite_row()) is None:
            return None
        values = self.numbers(np.array([row]))[1][0]
        column = first_non_finite(values) or 0
        return row, column, values[column]

    def times(self, coef: np.ndarray) -> np.ndarray:
        z = np.empty((self.shape[0], *coef.shape[1:]))
        if not coef[1:].any():  # as at the start of a fit
            z[:] = coef[0]
        elif coef.ndim == 1:
            dense.times(*self._stored, coef, z)
        elif coef.shape[1] < NARROW:
            dense.times_many(*self._stored, np.ascontiguousarray(coef.T), z)
        else:
            np.dot(self._tile(), coef, out=z)
        return z

    def add_transposed(
        self, r: np.ndarray, out: np.ndarray, h: np.ndarray | None = None, squares: np.ndarray | None = None
    ) -> None:
        if r.ndim == 1:
            dense.add_transposed(*self._stored, r, out, h, squares)
        elif (classes := r.shape[1]) < NARROW:
            by_class = np.zeros((classes + classes % 2, len(out)))
            dense.add_transposed_many(*self._stored, r, by_class)
            out += by_class[:classes].T
        else:
            out += self._tile().T @ r

    def add_half_gram(self, h: np.ndarray, out: np.ndarray, rough: bool = False) -> None:
        if len(out) < NARROW:
            dense.add_half_gram(*self._stored, h, np.ones((len(out) + 3, 208)), out)
        else:
            out += half_gram(self._tile(h, np.float32 if rough else np.float64))

    def quadratic_forms(self, matrix: np.ndarray) -> np.ndarray:
        tile = self._tile()
        return np.einsum("ij,ij->i", tile @ matrix, tile)

    def add_by_group(self, r: np.ndarray, groups: np.ndarray, out: np.ndarray) -> None:
        dense.add_by_group(self._tile(), np.arange(out.shape[1]), r, groups, out)

    def _tile(self, h: np.ndarray | None = None, dtype: type = np.float64) -> np.ndarray:
        tile = scratch((self.shape[0], self.shape[1] + 1), dtype)
        dense.load(*self._stored, h, tile)
        return tile
