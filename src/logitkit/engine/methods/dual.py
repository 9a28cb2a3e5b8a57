"""A start for sparse problems with more columns than rows, found in the dual, whose unknowns are by row.

Such rows are nearly orthogonal, so correcting them one at a time converges in a few sweeps, where
primal methods wander. The primal solver then checks and finishes the answer as usual.
"""

from typing import Any

import numpy as np

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.scoring import probabilities
from logitkit.kernels import dual
from logitkit.matrix.sparse import Sparse

_SWEEPS = 40


class _TwoClasses:
    """Each row has the share of its other outcome."""

    def __init__(self, y: np.ndarray, z: np.ndarray) -> None:
        self.side = 2.0 * y - 1
        self.errors = self.side * probabilities(-self.side * z)

    def begin(self, ratio: float) -> None:
        self.shares = ratio * np.abs(self.errors)
        self.odds = np.log(self.shares / (1 - self.shares)).clip(-40)

    def doubts(self) -> np.ndarray:
        return self.shares

    def sweep(self, *problem: Any) -> tuple[float, Any]:
        return dual.ascend(*problem, self.side, self.odds, self.shares)


class _ManyClasses:
    """Each row has a share for every class."""

    def __init__(self, y: np.ndarray, z: np.ndarray) -> None:
        self.own, self.errors = (np.arange(len(y)), y), -probabilities(z)
        self.errors[self.own] += 1

    def begin(self, ratio: float) -> None:
        self.shares = -ratio * self.errors
        self.shares[self.own] += 1
        self.logs = np.log(np.abs(self.shares)).clip(-40)

    def doubts(self) -> np.ndarray:
        return 1 - self.shares[self.own]

    def sweep(self, *problem: Any) -> tuple[float, Any]:
        work = np.zeros((4, self.shares.shape[1]))
        return dual.ascend_many(*problem, self.logs, self.shares, work), work[0]


def dual_start(objective: Likelihood, theta: np.ndarray, tolerance: float) -> tuple[np.ndarray, bool] | None:
    """A start, and whether the ascent stalled short of the optimum. None where the dual does not suit."""
    rows, X, outputs = objective.source.whole, objective.source.layout, objective.held[0].size
    if rows is None or not isinstance(X, Sparse) or 3 * len(rows) > X.shape[1]:
        return None
    ridge = objective.ridge[outputs:]
    if rows.offset is not None or rows.y.dtype.kind == "f":
        return None
    if not 0 < ridge.min() == ridge.max() or not objective.is_free[1:].all():
        return None
    reach = (np.ones(len(rows)) if rows.weights is None else rows.weights) / ridge[0]
    usual = X.rows(0, min(len(rows), 200)).row_squares().mean() * reach.mean()
    if usual < 4:  # the penalty outweighs each row, and the primal problem is easy
        return None
    norms = X.row_squares()
    if not norms.max() <= 1e5 * np.median(norms):  # a wild row would swamp the others
        return None
    # An intercept follows its class's rows, so the fewer they are, the harder each must pull.
    lift = max(0.01, 2 * (outputs - 1) / len(rows)) * float(np.median(norms)) * objective.is_free[0].any()
    coef = objective.coef(theta).copy()
    unknowns = (_TwoClasses if outputs == 1 else _ManyClasses)(rows.y, X.times(coef))
    ratio, imbalance = 0.0, 0.0
    if coef[1:].any():
        # The answer to a like problem: take the multiple of its rows' pulls that comes closest.
        pulls = np.zeros(coef.shape)
        X.add_transposed(np.ascontiguousarray((reach * unknowns.errors.T).T), pulls)
        ratio = min(max(np.vdot(pulls[1:], coef[1:]) / np.vdot(pulls[1:], pulls[1:]), 0.0), 0.999)
        coef[1:], imbalance = ratio * pulls[1:], ratio * pulls[0]
    unknowns.begin(ratio)
    rng, order, gains = np.random.default_rng(0), np.flatnonzero(reach), []
    for sweep in range(_SWEEPS):
        # Rows that are all but certain change little, and are visited every other sweep.
        doubts = unknowns.doubts()
        visits = rng.permutation(order[doubts[order] > 0.02 * doubts.mean()] if sweep % 2 else order)
        gain, pull = unknowns.sweep(X.spans, X.indices, X.data, visits, reach, norms, lift, coef)
        # A free intercept means that the rows' pulls must cancel: this is the multiplier's update.
        imbalance += pull
        coef[0] += lift * imbalance
        gains.append(abs(gain))
        penalty = ridge[0] * np.vdot(coef[1:], coef[1:])
        if sweep % 2 == 0 and gains[-1] <= 0.3 * tolerance * penalty:
            return objective.theta(coef), False
        if sweep >= 6 and not gains[-1] < 0.2 * gains[-5]:
            break
    sane = gains[-1] < penalty  # not so where the ascent has run away
    return objective.theta(coef) if sane else theta, True
