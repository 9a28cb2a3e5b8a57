"""Coordinate ascent on the dual of ridge logistic regression, over sparse rows."""

import math

import numpy as np

from logitkit.kernels.jit import helper, kernel
from logitkit.kernels.losses import exp
from logitkit.kernels.sparse import add_row, span


@kernel
def ascend(
    spans: tuple[np.ndarray, np.ndarray],
    indices: np.ndarray,
    data: np.ndarray,
    order: np.ndarray,
    reach: np.ndarray,
    norms: np.ndarray,
    lift: float,
    coef: np.ndarray,
    side: np.ndarray,
    odds: np.ndarray,
    shares: np.ndarray,
) -> tuple[float, float]:
    """Visit each row once, making its `odds` (the log-odds of its other outcome) agree with `coef`.

    The slopes stay equal to the sum of side x reach x share x row, where a share is the sigmoid of the
    odds. The intercept acts as a column of value sqrt(`lift`). Gives the gain in the dual, and the change
    in that sum for the intercept.
    """
    gain = pull = 0.0
    slopes = coef[1:]
    for i in order:
        start, end = span(spans, i)
        z = coef[0]
        for k in range(start, end):
            z += data[k] * slopes[indices[k]]
        margin, stiffness, t = side[i] * z, reach[i] * (norms[i] + lift), odds[i]
        first = share = shares[i]
        for _ in range(12):
            step = (t + margin + stiffness * (share - first)) / (1 + stiffness * share * (1 - share))
            # Where the row's own pull is felt, the equation is too far from linear for long steps.
            if abs(step) > 2:
                free = -math.log(stiffness) - t
                step = min(step, 2.0) if step > 0 and free < 0 else max(step, -max(2.0, free))
            t -= step
            share = 1 / (1 + math.exp(-t))
            if abs(step) < 0.3:
                break
        change = reach[i] * (share - first)
        gain -= 0.5 * change * (odds[i] + margin)
        odds[i], shares[i] = t, share
        change *= side[i]
        pull += change
        coef[0] += lift * change
        for k in range(start, end):
            slopes[indices[k]] += change * data[k]
    return gain, pull


@helper
def _settle(z: np.ndarray, stiffness: float, logs: np.ndarray, shares: np.ndarray, step: np.ndarray) -> None:
    """Newton's method for shares = softmax(z - stiffness x shares), in their logarithms."""
    free = -math.log(stiffness)  # the logarithm of a share whose own pull begins to be felt
    for _ in range(12):
        level = weight = total = 0.0
        for k in range(len(z)):
            ease = 1 / (1 + stiffness * shares[k])
            step[k] = ease * (z[k] - stiffness * shares[k] - logs[k])
            level, weight = level + shares[k] * step[k], weight + shares[k] * ease
        for k in range(len(z)):
            move = min(step[k] - level / weight / (1 + stiffness * shares[k]), max(2.0, free - logs[k]))
            logs[k] = min(logs[k] + move, 0.0)
            step[k] = shares[k] * (1 + move)  # what a straight line foretells
            shares[k] = exp(logs[k])
            total += shares[k]
        surprise, shift = 0.0, math.log(total)
        for k in range(len(z)):
            shares[k], logs[k] = shares[k] / total, logs[k] - shift
            surprise += abs(shares[k] - step[k])
        if stiffness * surprise < 0.05:
            break


@kernel
def ascend_many(
    spans: tuple[np.ndarray, np.ndarray],
    indices: np.ndarray,
    data: np.ndarray,
    order: np.ndarray,
    reach: np.ndarray,
    norms: np.ndarray,
    lift: float,
    coef: np.ndarray,
    logs: np.ndarray,
    shares: np.ndarray,
    work: np.ndarray,
) -> float:
    """`ascend` for several classes, among which each row has `shares`, with their `logs`.

    `work` has four rows as wide as `coef`. The first gathers the intercepts' pulls; the rest are scratch.
    """
    gain, classes = 0.0, range(coef.shape[1])
    for i in order:
        start, end = span(spans, i)
        stiffness = reach[i] * (norms[i] + lift) + 1e-300
        for k in classes:
            work[1, k], work[2, k] = coef[0, k] + stiffness * shares[i, k], shares[i, k]
        for at in range(start, end):
            add_row(work, 1, np.float64(data[at]), coef, np.intp(indices[at]) + 1)
        _settle(work[1], stiffness, logs[i], shares[i], work[3])
        for k in classes:
            change = reach[i] * (work[2, k] - shares[i, k])
            bend = stiffness + 2 / (work[2, k] + shares[i, k] + 1e-300)
            gain += 0.5 * change * change * bend / reach[i]
            work[2, k] = change
            work[0, k] += change
            coef[0, k] += lift * change
        for at in range(start, end):
            add_row(coef, np.intp(indices[at]) + 1, np.float64(data[at]), work, 2)
    return gain
