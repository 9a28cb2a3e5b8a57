"""Likelihoods that rise as pairs move apart: a row and a cut point, or a case and a control.

The pairs make a binary problem, the twin. It has other estimates, but the same aliasing and separation.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logitkit.sources import Rows

Sums = tuple[float, np.ndarray, np.ndarray | None]  # the loss, its gradient and, if asked for, its Hessian


class Twin(NamedTuple):
    rows: Rows  # a column for each parameter, and no intercept
    limit: Callable[[np.ndarray], tuple["Paired", int]]  # with these pairs certain, and the rows that touches


class Paired(ABC):
    """Parameters are any thresholds, then a slope for each column."""

    start: np.ndarray
    noise: np.ndarray | float = 0.0  # the curvature that rounding alone gives each parameter

    @abstractmethod
    def sums(self, theta: np.ndarray, hessian: bool) -> Sums: ...

    @abstractmethod
    def scores(self, theta: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """The gradient of each of `count` groups, given each row's group. Group -1 is left out."""

    @abstractmethod
    def twin(self, guides: list[np.ndarray]) -> Twin:
        """Where pairs are too many, it has those that fare worst at each of the parameters in `guides`."""
