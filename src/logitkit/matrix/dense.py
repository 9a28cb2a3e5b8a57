"""A row-major array."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from logitkit.kernels import dense
from logitkit.matrix.base import Matrix, first_non_finite


class Dense(Matrix):
    def __init__(self, values: np.ndarray) -> None:
        step, remainder = divmod(values.strides[0], values.itemsize)
        if values.strides[1] != values.itemsize or remainder or step < values.shape[1]:
            values = np.ascontiguousarray(values)
        self.values = values
        self.shape = values.shape
        columns = values.shape[1]
        self.center = np.zeros(columns)
        self.row_bytes = columns * max(values.itemsize, 4)
        self.pass_cost = 4 + 0.4 * columns
        self.gram_cost = 4 + 0.8 * columns + 0.022 * columns**2

    @property
    def _padded(self) -> np.ndarray:
        """The rows with the gaps between them, so that a slice such as X[:, :-1] is contiguous to a kernel."""
        values = self.values
        if values.flags.c_contiguous:
            return values
        return as_strided(values, (len(values), values.strides[0] // values.itemsize), values.strides)

    def rows(self, start: int, stop: int) -> Self:
        return self._with(values=self.values[start:stop], shape=(stop - start, self.shape[1]))

    def take(self, rows: np.ndarray) -> Self:
        return self._with(values=self.values[rows], shape=(len(rows), self.shape[1]))

    def numbers(self, rows: np.ndarray) -> tuple[slice, np.ndarray]:
        return slice(None), self.values[rows]

    def non_finite(self) -> tuple[int, int, float] | None:
        if (place := first_non_finite(self.values)) is None:
            return None
        row, column = divmod(place, self.shape[1])
        return row, column, self.values[row, column]

    def times(self, coef: np.ndarray) -> np.ndarray:
        if coef.ndim == 2:
            return self._tile() @ coef
        z = np.empty(self.shape[0])
        dense.times(self._padded, self.center, coef, z)
        return z

    def add_transposed(
        self, r: np.ndarray, out: np.ndarray, h: np.ndarray | None = None, squares: np.ndarray | None = None
    ) -> None:
        if r.ndim == 2:
            out += self._tile().T @ r
        else:
            dense.add_transposed(self._padded, self.center, r, out, h, squares)

    def add_half_gram(self, h: np.ndarray, out: np.ndarray, rough: bool = False) -> None:
        tile = self._tile(h, np.float32 if rough else np.float64)
        out += 0.5 * np.dot(tile.T, tile)

    def _tile(self, h: np.ndarray | None = None, dtype: type = np.float64) -> np.ndarray:
        tile: np.ndarray = np.empty((self.shape[0], self.shape[1] + 1), dtype)
        dense.load(self._padded, self.center, h, tile)
        return tile
