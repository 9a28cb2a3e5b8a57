"""A whole binomial lasso fit: proximal Newton steps, each found by coordinate descent on the columns.

No Hessian is formed. Descent keeps `moved`, the change that its step makes to each row's predictor, so a
visit costs one column. Column j is `data[edges[j]:edges[j + 1]]`, in these `rows` or else in every row.

`limits` holds each coefficient's penalties and bounds. `R` is scratch with an entry for each row of the
data, and `C` for each coefficient. Arrays over coefficients have the intercept last.
"""

from typing import Any

import numpy as np

from logitkit.kernels.descent import STEADY, best_coordinate
from logitkit.kernels.jit import helper, kernel
from logitkit.kernels.losses import binomial

BY_ROW, BY_COEFFICIENT = 7, 5  # rows of scratch
_L1, _RIDGE, _LOWER, _UPPER = range(4)  # rows of `limits`
OFFSET, RESIDUAL, _Z, _CURVATURE, _MOVED, _EARLIER, _WAY = range(BY_ROW)
_X, _SLOPE, _MEAN, _SPREAD, _BEFORE = range(BY_COEFFICIENT)
_SWEEPS = 200  # for one step, after which its model is out of date
_PATIENCE = 5000  # sweeps in all, after which the caller takes a method with a Hessian
_FARTHEST = 100.0  # times a sweep's move; a longer coast would follow rounding errors
_ACCURACY = 0.02  # the share of a step's gain that descent may leave


@helper
def _span(edges: np.ndarray, j: int) -> tuple[Any, Any]:
    return np.uintp(edges[j]), np.uintp(edges[j + 1])


@helper
def _row(rows: np.ndarray | None, start: np.uintp, k: np.uintp) -> Any:
    return k - start if rows is None else np.uintp(rows[k])


@helper
def _add_column(
    edges: np.ndarray, rows: Any, data: np.ndarray, j: int, times: float, out: np.ndarray
) -> None:
    start, end = _span(edges, j)
    for k in range(start, end):
        out[_row(rows, start, k)] += times * data[k]


@kernel
def _evaluate(
    edges: np.ndarray,
    rows: Any,
    data: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    limits: np.ndarray,
    x: np.ndarray,
    R: np.ndarray,
) -> tuple[float, float]:
    """The loss and the penalty at `x`, worked out afresh, so that no error of descent's can hide."""
    z, penalty = R[_Z], 0.0
    for i in range(len(z)):
        z[i] = R[OFFSET, i] + x[-1]
    for j in range(len(edges) - 1):
        if x[j] != 0:
            penalty += limits[_L1, j] * abs(x[j]) + 0.5 * limits[_RIDGE, j] * x[j] * x[j]
            _add_column(edges, rows, data, j, x[j], z)
    return binomial(z, y, weights, R[RESIDUAL], R[_CURVATURE]), penalty


@kernel
def _choose(
    edges: np.ndarray,
    rows: Any,
    data: np.ndarray,
    limits: np.ndarray,
    coef: np.ndarray,
    R: np.ndarray,
    C: np.ndarray,
    active: np.ndarray,
) -> tuple[int, float]:
    """List the coefficients that may move, and model them in centred columns, free of the intercept.

    Also gives the worst breach of the optimality conditions, as a share of that coefficient's penalty.
    It is infinite while a column's curvature is fading, as a wild row's does.
    """
    count, worst, total, pull = 0, 0.0, C[_SPREAD, -1], C[_SLOPE, -1]
    for j in range(len(edges) - 1):
        start, end = _span(edges, j)
        x, l1, slope = coef[j], limits[_L1, j], limits[_RIDGE, j] * coef[j]
        for k in range(start, end):
            slope += data[k] * R[RESIDUAL, _row(rows, start, k)]
        up = -slope - (l1 if x >= 0 else -l1) if x < limits[_UPPER, j] else 0.0
        down = slope - (l1 if x <= 0 else -l1) if x > limits[_LOWER, j] else 0.0
        if x == 0 and up <= 0 and down <= 0:
            continue
        worst = max(worst, max(up, down) / (l1 + limits[_RIDGE, j] * abs(x)))
        first = second = 0.0
        for k in range(start, end):
            weighted = data[k] * R[_CURVATURE, _row(rows, start, k)]
            first, second = first + weighted, second + weighted * data[k]
        mean = first / total if total > 0 else 0.0
        C[_SLOPE, j], C[_MEAN, j] = slope - mean * pull, mean
        spread = max(second - mean * first, 1e-12 * second) + limits[_RIDGE, j] + 1e-300
        if spread < STEADY * C[_SPREAD, j]:
            worst = np.inf
        C[_SPREAD, j] = spread
        active[count], count = j, count + 1
    return count, worst


@kernel
def _sweep(
    edges: np.ndarray,
    rows: Any,
    data: np.ndarray,
    limits: np.ndarray,
    coef: np.ndarray,
    R: np.ndarray,
    C: np.ndarray,
    active: np.ndarray,
    zeros: bool,
) -> float:
    """Move each coefficient to its best value. The intercept follows the columns' means. Gives the gain."""
    gain, moved = 0.0, R[_MOVED]
    for j in active:
        if C[_X, j] == 0 and not zeros:
            continue
        start, end = _span(edges, j)
        slope = C[_SLOPE, j] + limits[_RIDGE, j] * (C[_X, j] - coef[j])
        slope += C[_MEAN, j] * C[_SPREAD, -1] * (C[_X, -1] - coef[-1])
        for k in range(start, end):
            i = _row(rows, start, k)
            slope += data[k] * R[_CURVATURE, i] * moved[i]
        best = best_coordinate(
            C[_X, j], slope, C[_SPREAD, j], limits[_L1, j], limits[_LOWER, j], limits[_UPPER, j]
        )
        change = best - C[_X, j]
        if change != 0:
            gain += 0.5 * C[_SPREAD, j] * change * change
            C[_X, j] = best
            C[_X, -1] -= C[_MEAN, j] * change
            _add_column(edges, rows, data, j, change, moved)
    return gain


@kernel
def _coast(
    edges: np.ndarray,
    rows: Any,
    data: np.ndarray,
    limits: np.ndarray,
    coef: np.ndarray,
    R: np.ndarray,
    C: np.ndarray,
    active: np.ndarray,
) -> float:
    """Go on along the line through the ends of the last two sweeps, which follows a narrow valley."""
    way, slope, bend = R[_WAY], 0.0, 0.0
    for i in range(len(way)):
        way[i], R[_EARLIER, i] = R[_MOVED, i] - R[_EARLIER, i], R[_MOVED, i]
    shift, room = 0.0, _FARTHEST
    for j in active:
        x, change = C[_X, j], C[_X, j] - C[_BEFORE, j]
        if change and (x == 0 or x == limits[_LOWER, j] or x == limits[_UPPER, j]):  # it stays there
            _add_column(edges, rows, data, j, -change, way)
            C[_BEFORE, j] = x
        elif change:
            ridge = limits[_RIDGE, j]
            slope += change * (C[_SLOPE, j] + ridge * (x - coef[j]) + limits[_L1, j] * (1 if x > 0 else -1))
            bend, shift = bend + ridge * change * change, shift - C[_MEAN, j] * change
            room = min(room, (limits[_UPPER if change > 0 else _LOWER, j] - x) / change)
    for i in range(len(way)):
        weighted = R[_CURVATURE, i] * (way[i] + shift)
        slope, bend = slope + weighted * R[_MOVED, i], bend + weighted * (way[i] + shift)
    length, gain = min(-slope / bend, 0.99 * room) if slope < 0 < bend else 0.0, 0.0
    for _ in range(4):
        gain = -length * (slope + 0.5 * length * bend)
        for j in active:
            beyond = C[_X, j] + length * (C[_X, j] - C[_BEFORE, j])
            gain -= 2 * limits[_L1, j] * abs(beyond) * (beyond * C[_X, j] < 0)
        if gain >= 0:
            break
        length /= 2
    length, gain = (length, gain) if gain > 0 else (0.0, 0.0)
    for j in active:
        C[_X, j], C[_BEFORE, j] = C[_X, j] + length * (C[_X, j] - C[_BEFORE, j]), C[_X, j]
    C[_X, -1] += length * shift
    for i in range(len(way)):
        R[_MOVED, i] += length * way[i]
    return gain


@helper
def _shuffle(order: np.ndarray, state: int) -> int:
    """In a fixed order, correlated columns undo one another's work."""
    for i in range(1, len(order)):
        state = (state * 1103515245 + 12345) & 0x7FFFFFFF
        other = (state * (i + 1)) >> 31
        order[i], order[other] = order[other], order[i]
    return state


@kernel
def fit(
    edges: np.ndarray,
    rows: np.ndarray | None,
    data: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    limits: np.ndarray,
    intercept: bool,
    tolerance: float,
    doubt: float,
    coef: np.ndarray,
    R: np.ndarray,
    C: np.ndarray,
    active: np.ndarray,
) -> tuple[float, int, bool]:
    """Improve `coef` in place. Gives the loss, the steps, and whether it converged.

    `R` comes with its row OFFSET filled in. As shares of the objective, `tolerance` limits the last step's
    gain, and `doubt` the breach's square times the penalty: the breach needs no curvature, so a slow
    descent cannot make it look small.
    """
    sweeps = _PATIENCE
    for j in range(len(coef)):
        C[_SPREAD, j] = 0.0
    (loss, penalty), state, gain = _evaluate(edges, rows, data, y, weights, limits, coef, R), 1, np.inf
    for steps in range(300):
        value, pull, total = loss + penalty, 0.0, 0.0
        for i in range(len(y)):
            pull, total = pull + R[RESIDUAL, i] * intercept, total + R[_CURVATURE, i] * intercept
            R[_MOVED, i] = R[_EARLIER, i] = 0.0
        C[_SLOPE, -1], C[_SPREAD, -1] = pull, total
        count, worst = _choose(edges, rows, data, limits, coef, R, C, active)
        target = tolerance * value
        if gain <= target and worst * worst * (penalty or value) <= doubt * value:
            return loss, steps, True
        if sweeps <= 0 or not value < np.inf:
            break

        chosen, gain, last = active[:count], 0.0, 0.0
        for j in range(len(coef)):
            C[_X, j] = C[_BEFORE, j] = coef[j]
        for sweep in range(_SWEEPS):
            state, sweeps = _shuffle(chosen, state), sweeps - 1
            more = _sweep(edges, rows, data, limits, coef, R, C, chosen, sweep % 3 == 0)
            more += _coast(edges, rows, data, limits, coef, R, C, chosen)
            gain += more
            # The gains fall geometrically, so their ratio says how much is still to come.
            if not more or (sweep and more * last <= (last - more) * max(_ACCURACY * gain, 1e-4 * target)):
                break
            last = more
        if total > 0:
            C[_X, -1], gain = C[_X, -1] - pull / total, gain + 0.5 * pull * pull / total

        for halvings in range(41):
            loss, penalty = _evaluate(edges, rows, data, y, weights, limits, C[_X], R)
            if loss + penalty <= value * (1 + 1e-13):
                break
            if halvings == 40:
                return loss, steps, False
            for j in range(len(coef)):
                C[_X, j] = 0.5 * (C[_X, j] + coef[j])
        for j in range(len(coef)):
            coef[j] = C[_X, j]
    return loss, steps, False
