"""What the lasso hands to a solver, and gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logitkit.engine.data import Data
from logitkit.engine.likelihood import Likelihood
from logitkit.solvers import Goal, Status
from logitkit.sources import Rows


class Fitted(NamedTuple):
    coef: np.ndarray
    loss: float
    steps: int
    status: Status


Solved = tuple[list[Fitted], Callable[[], np.ndarray]]  # and a way to their gradients in every column


@dataclass
class WorkingSet:
    data: Data
    objective: Likelihood
    limits: np.ndarray  # the rows l1 and ridge, at a strength of 1, then lower and upper
    coef: np.ndarray  # the start, with a column for each class, or one
    moving: np.ndarray  # shaped like `coef`

    def __post_init__(self) -> None:
        used = (self.moving | (self.coef != 0)).any(axis=1)
        used[0] = True
        self.places = used.nonzero()[0]  # the rows of `coef` that play a part

    def widened(self, coef: np.ndarray) -> np.ndarray:
        """Coefficients for `places`, put among zeros."""
        full = np.zeros(self.objective.held.shape)
        full[self.places] = coef
        return full


def is_final(goal: Goal) -> bool:
    """Whether a fit to this goal may be the answer. Rounds that only screen the columns are far looser."""
    return goal.relative < 1e-6


def transposed(part: Rows) -> tuple[np.ndarray]:
    """X'r, where the weights stand for r and may have several columns."""
    assert part.weights is not None
    r = part.weights.ravel() if part.weights.size == len(part) else part.weights
    sums = np.zeros((part.X.shape[1] + 1, *r.shape[1:]))
    for start in range(0, len(r), length := max(part.X.block_rows, 512)):
        stop = min(start + length, len(r))
        part.X.rows(start, stop).add_transposed(r[start:stop], sums)
    return (sums,)
