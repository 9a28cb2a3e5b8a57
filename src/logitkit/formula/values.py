"""What a transform may ask of the column that it learns from. Each answer can be had from sums over parts."""

from collections.abc import Callable
from typing import Any

import numpy as np


class Values:
    """Finite numbers in memory. A subclass answers for rows that are elsewhere."""

    def __init__(self, x: np.ndarray) -> None:
        self.x, self.count = x, len(x)

    def total(self, function: Callable[[np.ndarray], np.ndarray]) -> Any:
        """The sum of `function` over the rows, which run along its result's last axis."""
        return function(self.x).sum(axis=-1)

    def range(self) -> tuple[float, float]:
        return float(self.x.min()), float(self.x.max())

    def distinct(self, most: int | None = None) -> np.ndarray:
        """In order. With `most`, only that many of the lowest."""
        return np.unique(self.x)[:most]

    def quantiles(self, levels: np.ndarray, low: float, high: float) -> np.ndarray | None:
        """Of the values from `low` to `high`, or None if there are none."""
        inside = self.x[(self.x >= low) & (self.x <= high)]
        return np.quantile(inside, levels) if len(inside) else None
