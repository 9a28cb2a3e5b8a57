"""The exact conditional likelihood, stratum by stratum.

Let B(i, k) be the sum, over all choices of k of the first i rows, of exp(their total predictor). Given k
cases among those rows, row i is one with probability exp(z_i) B(i-1, k-1) / B(i, k). That makes a chain
of binary choices from (rows, cases) down to (0, 0), whose losses, slopes and variances add up. B is kept
as a logarithm and everything else is a probability or a mean, so nothing overflows.
"""

import numpy as np

from logitkit.kernels.jit import helper, kernel
from logitkit.kernels.losses import _log1p, sigmoids

_ROUNDING = 4 * np.finfo(float).eps


@helper
def _band(i: int, rows: int, cases: int) -> tuple[int, int]:
    """The fewest (from 1) and the most cases that rows 0 to i can hold."""
    return max(1, cases - (rows - 1 - i)), min(i + 1, cases)


@kernel
def _chain(z: np.ndarray, cases: int, chosen: np.ndarray, spread: np.ndarray, work: np.ndarray) -> float:
    """Fill in each choice's probability, and its variance times the chance of meeting it. Gives the loss."""
    rows, loss = len(z), 0.0
    work[0] = 0.0  # log B, by k
    for i in range(rows):
        low, high = _band(i, rows, cases)
        for k in range(high, low - 1, -1):
            at, taking = i * cases + k - 1, work[k - 1] + z[i]
            if k == i + 1:
                chosen[at], spread[at], work[k] = 1.0, 0.0, taking
                continue
            odds = taking - work[k]
            chosen[at], spread[at], small = sigmoids(odds)
            gain = max(odds, 0.0) + _log1p(small)
            work[k] += gain
            if k == cases:  # the cases come first, so this is the choice that the data made
                loss += gain
    work[:cases] = 0.0  # now the chance of meeting each k
    work[cases] = 1.0
    for i in range(rows - 1, -1, -1):
        low, high = _band(i, rows, cases)
        for k in range(low, high + 1):
            at = i * cases + k - 1
            down = work[k] * chosen[at]
            work[k - 1] += down
            work[k] *= spread[at]
            spread[at] *= down
    return loss


@kernel
def add_strata(
    starts: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    z: np.ndarray,
    strata: np.ndarray,
    groups: np.ndarray,
    gradients: np.ndarray,
    hessian: np.ndarray,
) -> float:
    """Add each stratum's gradient to its group's, and its Hessian unless that is empty. Gives the loss.

    A line of `strata` is (first row, rows, cases, sign). With sign -1 the controls play the cases' part.
    """
    width, loss, states, most = gradients.shape[1], 0.0, 0, 0
    for s in range(len(strata)):
        states, most = max(states, strata[s, 1] * strata[s, 2]), max(most, strata[s, 1])
    chosen, spread, work, signed = np.empty(states), np.empty(states), np.empty(most + 1), np.empty(most)
    local, used = np.full(width, -1), np.empty(width, np.intp)
    origin, x, change = np.empty(width), np.empty(width), np.empty(width)
    means, square = np.empty(0), np.empty(hessian.size)
    for s in range(len(strata)):
        first, rows, cases, sign = strata[s, 0], strata[s, 1], strata[s, 2], strata[s, 3]
        for i in range(rows):
            signed[i] = sign * (z[first + i] - z[first])
        loss += _chain(signed[:rows], cases, chosen, spread, work)
        size = 0  # only the columns that this stratum fills take part
        for entry in range(starts[first], starts[first + rows]):
            if local[places[entry]] < 0:
                local[places[entry]], used[size] = size, places[entry]
                size += 1
        if len(means) < (cases + 1) * size:
            means = np.empty(2 * (cases + 1) * size)
        means[: (cases + 1) * size] = 0.0  # of the total of x over the cases, by k
        square[: size * size] = 0.0
        for i in range(rows):
            x[:size] = 0.0
            for entry in range(starts[first + i], starts[first + i + 1]):
                x[local[places[entry]]] += values[entry]
            for a in range(size):
                if i == 0:
                    origin[a] = x[a]
                x[a] = 0.0 if abs(x[a] - origin[a]) < _ROUNDING * abs(origin[a]) else x[a] - origin[a]
            low, high = _band(i, rows, cases)
            for k in range(high, low - 1, -1):
                share, variance = chosen[i * cases + k - 1], spread[i * cases + k - 1]
                for a in range(np.uintp(size)):
                    here = np.uintp(k * size) + np.uintp(a)
                    change[a] = means[here - np.uintp(size)] + x[a] - means[here]
                    means[here] += share * change[a]
                if k == cases and i >= cases:
                    for a in range(size):
                        gradients[groups[s], used[a]] += sign * share * change[a]
                if len(square) and variance > 1e-30:
                    for a in range(size):
                        scaled, line = variance * change[a], np.uintp(a * size)
                        for b in range(np.uintp(size)):
                            square[line + np.uintp(b)] += scaled * change[b]
        for a in range(size):
            local[used[a]] = -1
            for b in range(size if len(square) else 0):
                hessian[used[a], used[b]] += square[a * size + b]
    return loss
