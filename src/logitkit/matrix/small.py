"""An array so small that copying it is quicker than reading it where it lies."""

from typing import Self

import numpy as np

from logitkit.kernels import dense
from logitkit.matrix.base import NARROW
from logitkit.matrix.dense import Dense


class Small(Dense):
    """Once centred for a fit, it keeps [1, X - center] column by column, ready for each product."""

    ready: np.ndarray

    def centered(self, center: np.ndarray) -> Self:
        strip = np.ones((self.shape[1] + 4, self.shape[0]))  # the Gram kernel reads three rows too far
        dense.transpose(self.values, self.chosen, center, np.arange(len(center)), 0, self.shape[0], strip[1:])
        return self._with(center=center, strip=strip, ready=strip[:-3])

    def rows(self, start: int, stop: int) -> Self:
        return super().rows(start, stop)._with(strip=None)

    def take(self, rows: np.ndarray) -> Self:
        return super().take(rows)._with(strip=None)

    def times(self, coef: np.ndarray) -> np.ndarray:
        return super().times(coef) if self.strip is None else self.ready.T.dot(coef)

    def add_transposed(
        self, r: np.ndarray, out: np.ndarray, h: np.ndarray | None = None, squares: np.ndarray | None = None
    ) -> None:
        if self.strip is None or h is not None:
            super().add_transposed(r, out, h, squares)
        else:
            out += self.ready.dot(r)

    def add_half_gram(self, h: np.ndarray, out: np.ndarray, rough: bool = False) -> None:
        if self.strip is None or len(out) >= NARROW:
            super().add_half_gram(h, out, rough)
        else:
            dense.add_strip_gram(self.strip, h, out)
