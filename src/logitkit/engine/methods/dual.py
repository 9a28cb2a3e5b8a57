"""A start for sparse problems with more columns than rows, found in the dual, where each row has one unknown.

Such rows are nearly orthogonal, so correcting them one at a time converges in a few sweeps, where
primal methods wander. The primal solver then checks and finishes the answer as usual.
"""

import numpy as np

from logitkit.engine.likelihood import Likelihood
from logitkit.engine.scoring import probabilities
from logitkit.kernels import dual
from logitkit.matrix.sparse import Sparse

_SWEEPS = 40


def dual_start(objective: Likelihood, theta: np.ndarray, tolerance: float) -> np.ndarray | None:
    """None where the dual does not suit the problem."""
    rows, X, ridge = objective.source.whole, objective.source.layout, objective.ridge[1:]
    if rows is None or not isinstance(X, Sparse) or 3 * len(rows) > X.shape[1]:
        return None
    intercept = objective.is_free[0].any()
    if objective.family.outputs or rows.offset is not None or rows.y.dtype.kind == "f":
        return None
    if not 0 < ridge.min() == ridge.max() or not objective.is_free[1:].all():
        return None
    reach = (np.ones(len(rows)) if rows.weights is None else rows.weights) / ridge[0]
    usual = X.rows(0, min(len(rows), 200)).row_squares().mean() * reach.mean()
    if usual < 4:  # the penalty outweighs each row, and the primal problem is easy
        return None
    norms, side = X.row_squares(), 2.0 * rows.y - 1
    if not norms.max() <= 1e5 * np.median(norms):  # a wild row would swamp the others
        return None
    lift = 0.01 * float(np.median(norms)) * intercept
    coef = objective.coef(theta).copy()
    shares, imbalance = np.zeros(len(rows)), 0.0
    if coef[1:].any():
        # The answer to a like problem: take the multiple of its rows' pulls that comes closest.
        shares = probabilities(-side * X.times(coef))
        pulls = np.zeros(len(coef))
        X.add_transposed(side * reach * shares, pulls)
        ratio = min(max(pulls[1:] @ coef[1:] / (pulls[1:] @ pulls[1:]), 0.0), 0.999)
        coef[1:], shares, imbalance = ratio * pulls[1:], ratio * shares, ratio * pulls[0]
    odds = np.log(shares / (1 - shares)).clip(-40)
    rng, order, gains = np.random.default_rng(0), np.flatnonzero(reach), []
    for sweep in range(_SWEEPS):
        # Rows that are all but certain change little, and are visited every other sweep.
        visits = rng.permutation(order[shares[order] > 0.02 * shares.mean()] if sweep % 2 else order)
        gain, pull = dual.ascend(
            X.spans, X.indices, X.data, visits, side, reach, norms, lift, odds, shares, coef
        )
        # A free intercept means that the rows' pulls must cancel: this is the multiplier's update.
        imbalance += pull
        coef[0] += lift * imbalance
        gains.append(abs(gain))
        slow = sweep >= 6 and not gains[-1] < 0.5 * gains[-5]
        if slow or (sweep % 2 == 0 and gains[-1] <= 0.3 * tolerance * ridge[0] * (coef[1:] @ coef[1:])):
            break
    return objective.theta(coef) if gains[-1] < 1e-3 * ridge[0] * (coef[1:] @ coef[1:]) else None
