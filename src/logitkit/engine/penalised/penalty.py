"""What is added to the sum of losses, and where the coefficients may lie."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.moments import column_moments
from logitkit.errors import OptionError
from logitkit.sources import Rows


class Weights(NamedTuple):
    """For each row of the coefficients, at a strength of 1."""

    l1: np.ndarray
    ridge: np.ndarray


@dataclass(frozen=True, eq=False)
class Penalty:
    """strength x the sum of factor x (l1_ratio x |b| + (1 - l1_ratio) / 2 x b^2). The intercept is free.

    `factors`, `lower` and `upper` hold a value for each column. With `standardize`, b is the coefficient
    that the column would have at unit variance; bounds stay in the data's units.
    """

    strength: float = 0.0
    l1_ratio: float = 0.0
    standardize: bool = False
    factors: np.ndarray | None = None
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.strength, float | Real) and 0 <= self.strength < math.inf):
            raise OptionError(f"The penalty must be a finite number, zero or more, not {self.strength!r}.")
        if not (isinstance(self.l1_ratio, float | Real) and 0 <= self.l1_ratio <= 1):
            raise OptionError(f"`l1_ratio` must lie from 0 (ridge) to 1 (lasso), not {self.l1_ratio!r}.")

    @property
    def bounded(self) -> bool:
        return any(side is not None and np.isfinite(side).any() for side in (self.lower, self.upper))

    @property
    def active(self) -> bool:
        """Whether the fit is anything but plain maximum likelihood."""
        return self.bounded or bool(self.strength and (self.factors is None or self.factors.any()))

    def weights(self, data: Data) -> Weights:
        factors = np.ones(len(data.center) + 1)
        factors[0] = 0.0
        if self.factors is not None:
            factors[1:] = self.factors
        spread = _standard_deviations(data) if self.standardize else 1.0
        return Weights(factors * (self.l1_ratio * spread), factors * ((1 - self.l1_ratio) * spread**2))

    def bounds(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = np.full(size, -np.inf), np.full(size, np.inf)
        for side, given in ((lower, self.lower), (upper, self.upper)):
            if given is not None:
                side[1:] = given
        return lower, upper


def _standard_deviations(data: Data) -> np.ndarray:
    """Weighted, with divisor n. A constant column gets 1, so that the penalty still holds it at zero."""
    sums, squares = column_moments(data.source, _weights)
    variance = squares / sums[0] - (sums / sums[0]) ** 2
    return np.sqrt(np.where(variance > 1e-14 * squares / sums[0], variance, 1.0))


def _weights(block: Rows) -> np.ndarray:
    return np.ones(len(block)) if block.weights is None else block.weights
