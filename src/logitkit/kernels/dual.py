"""Coordinate ascent on the dual of ridge logistic regression, over sparse rows."""

import math

import numpy as np

from logitkit.kernels.jit import kernel


@kernel
def ascend(
    spans: tuple[np.ndarray, np.ndarray],
    indices: np.ndarray,
    data: np.ndarray,
    order: np.ndarray,
    side: np.ndarray,
    reach: np.ndarray,
    norms: np.ndarray,
    lift: float,
    odds: np.ndarray,
    shares: np.ndarray,
    coef: np.ndarray,
) -> tuple[float, float]:
    """Visit each row once, making its `odds` (the log-odds of its other outcome) agree with `coef`.

    The slopes stay equal to the sum of side x reach x share x row, where a share is the sigmoid of the
    odds. The intercept acts as a column of value sqrt(`lift`). Gives the gain in the dual, and the change
    in that sum for the intercept.
    """
    gain = pull = 0.0
    slopes = coef[1:]
    for i in order:
        start, end = np.uintp(spans[0][i]), np.uintp(spans[1][i])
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
