"""Proportional odds: logit P(Y <= j) = threshold_j - z.

A class's probability is P(under the cut above) x P(over the cut below) x (1 - exp(-gap between the cuts)).
So the loss is two binomial ones and a term in the thresholds alone, and nothing in it cancels.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from logitkit.families.base import Terms
from logitkit.families.binomial import Binomial
from logitkit.families.paired import Paired, Sums, Twin
from logitkit.matrix import from_array
from logitkit.matrix.base import ROUNDING
from logitkit.sources import Memory, Rows


def log_probabilities(z: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """A last axis is added, with an entry for each class."""
    over = z[..., None] - thresholds
    logs = np.zeros((*z.shape, len(thresholds) + 1))
    with np.errstate(invalid="ignore"):  # rows that cannot be scored stay NaN
        logs[..., :-1] -= np.logaddexp(0, over)
        logs[..., 1:] -= np.logaddexp(0, -over)
    logs[..., 1:-1] += np.log(-np.expm1(-np.diff(thresholds)))
    return logs


class Ordinal(Paired):
    """`sides` weighs each row's pairs with the cut below it and the cut above. By default both count."""

    def __init__(self, rows: Rows, classes: int, sides: np.ndarray | None = None) -> None:
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        self.rows, self.cuts = rows.changed(y=rows.y.astype(np.intp)), classes - 1
        if sides is None:
            sides = np.array([weights * (rows.y > 0), weights * (rows.y < self.cuts)]).T
        self.sides, self.source = sides, Memory(self.rows.changed(weights=sides))
        self.enclosed = np.minimum(sides[:, 0], sides[:, 1])
        self.between = np.bincount(self.rows.y, self.enclosed, classes)[1:-1]
        totals = np.bincount(self.rows.y, weights, classes)
        odds = totals.cumsum()[:-1] / totals[::-1].cumsum()[-2::-1]
        shift = 0.0 if rows.offset is None else np.median(rows.offset)
        self.start = np.append(np.log(odds) + shift, np.zeros(rows.X.shape[1]))
        self.noise = np.append(np.zeros(self.cuts), (ROUNDING * rows.X.center) ** 2 * totals.sum())

    def sums(self, theta: np.ndarray, hessian: bool) -> Sums:
        cuts, (gap_loss, pull) = self.cuts, self._gaps(theta)
        loss, by_cut, by_column, half, cross = self.source.sum(partial(_sums, theta, cuts, hessian))
        loss += float(self.between @ gap_loss)
        by_cut = by_cut[1:-1] + np.diff(self.between * pull, prepend=0, append=0)
        gradient = np.append(by_cut, by_column[1:])
        if not hessian:
            return loss, gradient, None
        cross, gaps = cross[1:-1], np.diff(np.eye(cuts), axis=0)
        corner = np.diag(cross[:, 0]) + (gaps.T * (self.between * pull * (1 + pull))) @ gaps
        return loss, gradient, np.block([[corner, -cross[:, 1:]], [-cross[:, 1:].T, (half + half.T)[1:, 1:]]])

    def scores(self, theta: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        chosen = np.flatnonzero(groups >= 0)
        rows = self.rows.changed(weights=self.sides, groups=groups.astype(np.intp)).take(chosen)
        pull = np.pad(self._gaps(theta)[1], 1)
        by_cut, by_column = np.zeros((count, self.cuts + 2)), np.zeros((count, rows.X.shape[1] + 1))
        for block in rows.blocks:
            assert block.weights is not None and block.groups is not None
            below, above = _sides(theta, self.cuts, block)
            widening = block.weights.min(axis=1) * pull[block.y]
            np.add.at(by_cut, (block.groups, block.y), widening - below.residual)
            np.add.at(by_cut, (block.groups, block.y + 1), -widening - above.residual)
            block.X.add_by_group(below.residual + above.residual, block.groups, by_column)
        return np.hstack([by_cut[:, 1:-1], by_column[:, 1:]])

    def twin(self, guides: list[np.ndarray]) -> Twin:
        from scipy import sparse

        rows, (row, side) = self.rows, np.nonzero(self.sides)
        cut = -sparse.eye_array(self.cuts, format="csr")[rows.y[row] + side - 1]
        X = from_array(sparse.hstack([cut, rows.X.compressed()[row]], format="csr"))

        def limit(certain: np.ndarray) -> tuple[Paired, int]:
            sides = self.sides.copy(order="F")
            sides[row[certain], side[certain]] = 0.0
            return Ordinal(rows, self.cuts + 1, sides), len(np.unique(row[certain]))

        return Twin(Rows(X, 1 - side, offset=None if rows.offset is None else rows.offset[row]), limit)

    def _gaps(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each middle class, -log(1 - exp(-gap)) and how fast that falls. Crossed cuts cost infinity."""
        gaps = np.where(self.between > 0, np.diff(theta[: self.cuts]), math.inf)
        apart = gaps > 0
        return np.where(apart, -np.log(-np.expm1(-gaps)), math.inf), np.where(apart, 1 / np.expm1(gaps), 0.0)


def _sides(theta: np.ndarray, cuts: int, block: Rows) -> list[Terms]:
    """Binomial terms for being over the cut below, and not over the cut above."""
    assert block.weights is not None
    z, edges = block.predictor(np.append(0.0, theta[cuts:])), np.concatenate([[0.0], theta[:cuts], [0.0]])
    return [
        Binomial().terms(
            z - edges[side:].take(block.y),
            Rows(block.X, np.full(len(z), 1 - side, np.uint8), np.ascontiguousarray(block.weights[:, side])),
        )
        for side in (0, 1)
    ]


def _sums(theta: np.ndarray, cuts: int, hessian: bool, part: Rows) -> tuple[Any, ...]:
    """Sums by cut have a spare place at each end, for the open sides of the first and last classes."""
    size = part.X.shape[1] + 1
    loss, by_cut, by_column = 0.0, np.zeros(cuts + 2), np.zeros(size)
    half, cross = (np.zeros((size, size)), np.zeros((cuts + 2, size))) if hessian else (None, None)
    for block in part.blocks:
        below, above = both = _sides(theta, cuts, block)
        block.X.add_transposed(below.residual + above.residual, by_column)
        if half is not None:
            block.X.add_half_gram(below.curvature + above.curvature, half)
        for side, terms in enumerate(both):
            loss += terms.loss
            by_cut[side:] -= np.bincount(block.y, terms.residual, cuts + 2 - side)
            if cross is not None:
                block.X.add_by_group(terms.curvature, block.y, cross[side:])
    return loss, by_cut, by_column, half, cross
