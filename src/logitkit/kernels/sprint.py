"""Plain Newton steps for a small binomial problem, with no Python between them."""

import math

import numpy as np

from logitkit.kernels.dense import add_strip_gram
from logitkit.kernels.jit import kernel
from logitkit.kernels.losses import binomial

# A wild row whose curvature hides what is left to gain makes the gap about exp(-|log-odds|) / 2. So under
# this gap, there is no such row unless some log-odds are past `CERTAIN`.
_SETTLED, CERTAIN = 1e-7, 14.0


@kernel
def newton_steps(
    strip: np.ndarray,
    y: np.ndarray,
    ridge: np.ndarray,
    coef: np.ndarray,
    work: np.ndarray,
    factor: np.ndarray,
) -> float:
    """Improve `coef` in place. Gives the largest |log-odds|, or infinity unless every step went smoothly.

    `work` has four rows as long as the data, and `factor` is square; both are scratch.
    """
    z, residual, curvature, step = work[0], work[1], work[2], work[3]
    size, value = len(coef), math.inf
    for _ in range(25):
        penalty = 0.0
        for i in range(len(z)):
            z[i] = 0.0
        for a in range(size):
            penalty += 0.5 * ridge[a] * coef[a] * coef[a]
            for i in range(len(z)):
                z[i] += coef[a] * strip[a, i]
            for b in range(size):
                factor[a, b] = 0.0
        value, before = binomial(z, y, None, residual, curvature) + penalty, value
        if not value < before:
            return math.inf
        add_strip_gram(strip, curvature, factor)
        gap = 0.0
        for a in range(size):  # Cholesky's factorisation, and the forward solve with it
            slope = ridge[a] * coef[a]
            for i in range(len(z)):
                slope += strip[a, i] * residual[i]
            factor[a, a] = 2 * factor[a, a] + ridge[a]
            for k in range(a):
                slope -= factor[k, a] * step[k]
                for b in range(a, size):
                    factor[a, b] -= factor[k, a] * factor[k, b]
            root = math.sqrt(factor[a, a])
            for b in range(a, size):
                factor[a, b] /= root
            step[a] = slope / root
            gap += 0.5 * step[a] * step[a]
        for a in range(size - 1, -1, -1):
            for b in range(a + 1, size):
                step[a] -= factor[a, b] * step[b]
            step[a] /= factor[a, a]
            coef[a] -= step[a]
        if gap < _SETTLED:
            largest = 0.0
            for i in range(len(z)):
                largest = max(largest, abs(z[i]))
            return largest
    return math.inf
