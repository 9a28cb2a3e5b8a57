"""A quadratic model of the objective, and its minimum under an L1 penalty and bounds."""

from typing import NamedTuple

import numpy as np

from logitkit.kernels.descent import descend
from logitkit.solvers.cholesky import Cholesky

_MAX_FACTORISED = 2500  # moving coefficients


class Limits(NamedTuple):
    """What is not smooth: each coefficient's L1 weight and its bounds."""

    l1: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def penalty(self, theta: np.ndarray) -> float:
        return float(self.l1.dot(np.abs(theta)))


class Centring(NamedTuple):
    """A change of variables that frees coefficients from their intercepts, without which descent crawls."""

    intercepts: np.ndarray  # for each coefficient, the place of its own
    means: np.ndarray  # zero for an intercept

    def shift(self, step: np.ndarray) -> np.ndarray:
        return np.bincount(self.intercepts, self.means * step, len(step))

    def gradient(self, gradient: np.ndarray) -> np.ndarray:
        return gradient - self.means * gradient[self.intercepts]


class Quadratic:
    """In centred variables: blocks along the diagonal (or a diagonal alone), plus terms of rank one."""

    def __init__(self, blocks: list[np.ndarray] | np.ndarray, centring: Centring) -> None:
        self.centring = centring
        if isinstance(blocks, np.ndarray):
            self.blocks, self.flat, sizes = [], blocks, np.ones(len(blocks), np.intp)
        else:
            self.blocks, sizes = blocks, np.array([len(block) for block in blocks])
            self.flat = (
                blocks[0].ravel() if len(blocks) == 1 else np.concatenate([block.ravel() for block in blocks])
            )
        self.edges = np.append(0, sizes.cumsum())
        widths, first = np.repeat(sizes, sizes), np.repeat(self.edges[:-1], sizes)
        self.layout = np.column_stack([widths.cumsum() - widths, first, first + widths])
        self.diagonal = self.flat[self.layout[:, 0] + np.arange(len(first)) - first] + 1e-300
        self.updates, self.signs = np.empty((len(first), 0)), np.empty(0)

    def learn(self, moved: np.ndarray, change: np.ndarray) -> None:
        """The BFGS update, from a step and the change in the gradient over it."""
        moved, change = moved + self.centring.shift(moved), self.centring.gradient(change)
        expected = self._block_times(moved) + self.updates @ (self.signs * (moved @ self.updates))
        believed, found = float(moved @ expected), float(moved @ change)
        if 0 < 1e-3 * believed < found:
            self.updates = np.column_stack([self.updates, change, expected])
            self.signs = np.append(self.signs, [1 / found, -1 / believed])
            self.diagonal = np.maximum(
                self.diagonal + change**2 / found - expected**2 / believed, 1e-8 * self.diagonal
            )

    def minimise(
        self, theta: np.ndarray, gradient: np.ndarray, limits: Limits, accuracy: float, enough: float
    ) -> tuple[np.ndarray, float]:
        """The minimum of the model about `theta`, with exact zeros, and how far the model falls to it."""
        gradient = self.centring.gradient(gradient)
        x, pull, mix, table = theta.copy(), gradient.copy(), np.zeros(len(self.signs)), np.array(limits)
        matrix = (self.flat, self.layout, self.updates, self.signs, self.diagonal)
        for _ in range(20):
            # Coordinate descent finds which coefficients move. If it is slow to settle them, a solve is not.
            size = np.count_nonzero(x)
            solvable = bool(self.blocks) and size <= _MAX_FACTORISED
            sweeps = 13 + size // 4 if solvable else 301 if self.blocks else 46
            if descend(*matrix, table, x, pull, mix, accuracy, enough, sweeps) or not solvable:
                break
            self._solve_face(x, pull + self.updates @ mix, limits)
            pull, mix = gradient + self._block_times(x - theta), self.signs * ((x - theta) @ self.updates)
        fall = -0.5 * float((gradient + pull + self.updates @ mix) @ (x - theta))
        return x - self.centring.shift(x - theta), fall + float(limits.l1 @ (np.abs(theta) - np.abs(x)))

    def _solve_face(self, x: np.ndarray, slope: np.ndarray, limits: Limits) -> None:
        """Newton's step for the coefficients clear of zero and the bounds, dropping any that reach one."""
        sign = np.sign(x) * (limits.l1 > 0)
        lower = np.where(sign > 0, np.maximum(limits.lower, 0), limits.lower)
        upper = np.where(sign < 0, np.minimum(limits.upper, 0), limits.upper)
        moving = np.flatnonzero((lower < x) & (x < upper) & ((x != 0) | (limits.l1 == 0)))
        if len(moving) > _MAX_FACTORISED:
            return
        matrix, slope = self._dense(moving), (slope + sign * limits.l1)[moving]
        for _ in range(3 + 2000 // (len(moving) + 20)):
            if not len(moving):
                return
            step = -Cholesky(matrix).solve(slope)
            stop = np.where(step < 0, lower[moving], upper[moving])
            room = np.where(step != 0, (stop - x[moving]) / step, np.inf)
            length = min(1.0, room.min())
            clear = room > length
            x[moving] = np.where(clear, x[moving] + length * step, stop)
            if clear.all():
                return
            moving, slope, matrix = moving[clear], (1 - length) * slope[clear], matrix[clear][:, clear]

    def _block_times(self, vector: np.ndarray) -> np.ndarray:
        if not self.blocks:
            return self.flat * vector
        return np.concatenate(
            [block @ vector[a : a + len(block)] for block, a in zip(self.blocks, self.edges, strict=False)]
        )

    def _dense(self, places: np.ndarray) -> np.ndarray:
        updates = self.updates[places]
        matrix = (updates * self.signs) @ updates.T
        cuts = np.searchsorted(places, self.edges)
        for block, edge, a, b in zip(self.blocks, self.edges, cuts, cuts[1:], strict=False):
            matrix[a:b, a:b] += block.take(places[a:b] - edge, 0).take(places[a:b] - edge, 1)
        np.fill_diagonal(matrix, self.diagonal[places] * (1 + 1e-13))
        return matrix
