"""Rows of a problem that are in memory together."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from logitkit.matrix import Matrix


@dataclass
class Rows:
    X: Matrix
    y: np.ndarray  # class codes, or as floats the share of each row's trials that succeeded
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None
    groups: np.ndarray | None = None  # codes of clusters or strata

    def __len__(self) -> int:
        return self.X.shape[0]

    def __sizeof__(self) -> int:
        """What Dask goes by when it decides whether to move a part or the work on it."""
        return int(len(self) * (self.X.row_bytes + 8))

    def changed(self, **fields: object) -> Self:
        """A quicker `dataclasses.replace`."""
        rows = object.__new__(type(self))
        rows.__dict__ = self.__dict__ | fields
        rows.__dict__.pop("_blocks", None)
        return rows

    def take(self, rows: np.ndarray) -> "Rows":
        return self._choose(self.X.take(rows), rows)

    def split(self, count: int) -> list["Rows"]:
        """`count` views of nearly equal length."""
        if count <= 1:
            return [self]
        edges = [len(self) * k // count for k in range(count + 1)]
        return [self._choose(self.X.rows(a, b), slice(a, b)) for a, b in pairwise(edges)]

    @property
    def blocks(self) -> list["Rows"]:
        """Views that fit the processor's cache."""
        return [self] if self.X.shape[0] <= self.X.block_rows else self._blocks

    @cached_property
    def _blocks(self) -> list["Rows"]:
        return self.split(-(-len(self) // self.X.block_rows))

    def predictor(self, coef: np.ndarray) -> np.ndarray:
        z = self.X.times(coef)
        if self.offset is not None:
            z += self.offset
        return z

    def reweighted(self, rows: np.ndarray, factors: np.ndarray) -> "Rows":
        """Some of the rows, with their weights multiplied by `factors`."""
        chosen = self.take(rows)
        chosen.weights = factors if chosen.weights is None else chosen.weights * factors
        return chosen

    def _choose(self, X: Matrix, rows: np.ndarray | slice) -> "Rows":
        weights, offset, groups = (
            None if a is None else a[rows] for a in (self.weights, self.offset, self.groups)
        )
        return Rows(X, self.y[rows], weights, offset, groups)


def split_shares(y: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shares of successes as weighted rows of one class each: where each came from, its class and weight."""
    parts = np.column_stack([1 - y, y]) * (1.0 if weights is None else weights[:, None])
    rows, codes = np.nonzero(parts)
    return rows, codes, parts[rows, codes]
