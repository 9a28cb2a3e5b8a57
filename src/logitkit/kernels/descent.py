"""Coordinate descent on a quadratic with an L1 penalty and bounds."""

import numpy as np

from logitkit.kernels.jit import helper, kernel

STEADY = 0.75  # the share of its curvature that a column keeps over a step, unless a row is fading


@helper
def best_coordinate(x: float, slope: float, bend: float, l1: float, lower: float, upper: float) -> float:
    """The minimum of a parabola about `x`, plus `l1` times the distance from zero, within bounds."""
    free = x * bend - slope
    return min(max((free - min(max(free, -l1), l1)) / bend, lower), upper)


@kernel
def descend(
    blocks: np.ndarray,
    layout: np.ndarray,
    updates: np.ndarray,
    signs: np.ndarray,
    diagonal: np.ndarray,
    limits: np.ndarray,
    x: np.ndarray,
    pull: np.ndarray,
    mix: np.ndarray,
    accuracy: float,
    enough: float,
    sweeps: int,
) -> bool:
    """Minimise over `x`, in place. True once the gain to come is under `accuracy` of all, or `enough`.

    The matrix is block-diagonal plus updates @ diag(signs) @ updates'. Row j of its blocks starts at
    `blocks[layout[j, 0]]` and covers columns `layout[j, 1]` up to `layout[j, 2]`. The gradient is kept
    equal to pull + updates @ mix. `limits` has the rows l1, lower and upper.
    """
    total = last = 0.0
    for sweep in range(sweeps):
        gain = 0.0
        every = sweep % 3 == 0  # zeros seldom move, so most sweeps pass them over
        for j in range(len(x)):
            if x[j] == 0 and not every:
                continue
            slope = pull[j]
            for k in range(len(mix)):
                slope += updates[j, k] * mix[k]
            best = best_coordinate(x[j], slope, diagonal[j], limits[0, j], limits[1, j], limits[2, j])
            change = best - x[j]
            if change == 0:
                continue
            x[j] = best
            gain += 0.5 * diagonal[j] * change * change
            covered = pull[layout[j, 1] : layout[j, 2]]
            row = blocks[layout[j, 0] :]
            for k in range(len(covered)):
                covered[k] += change * row[k]
            for k in range(len(mix)):
                mix[k] += change * signs[k] * updates[j, k]
        total += gain
        # The gains fall geometrically, so their ratio says how much is still to come.
        if every and (gain == 0 or (sweep and gain * last <= (last - gain) * max(accuracy * total, enough))):
            return True
        last = gain
    return False
