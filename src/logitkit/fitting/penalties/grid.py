"""Which penalties are worth trying, judged from the data."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from logitkit.engine import Penalty, largest_strength
from logitkit.engine.data import prepare
from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem
from logitkit.sources import Memory

SIZE = 100
MAX_SIZE = 10_000
_RIDGE = 1e-3  # the L1 ratio under which no useful penalty makes estimates zero


class Grid(NamedTuple):
    values: np.ndarray  # falling
    open_above: bool = False  # whether a search may go past this end
    open_below: bool = False
    settled: float = 0.0  # by this penalty even the column in the smallest units has had its say


def given_grid(penalties: Any) -> Grid:
    try:
        values = np.asarray(penalties, np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not 0 < len(values) <= MAX_SIZE:
        raise OptionError(f"`penalties` must be a list of 1 to {MAX_SIZE:,} numbers, such as [10, 1, 0.1].")
    if len(bad := values[~((values >= 0) & (values < np.inf))]):
        raise OptionError(f"`penalties` must be finite, and zero or more, but one is {bad[0]:g}.")
    return Grid(np.unique(values)[::-1])


def find_grid(problem: Problem, penalty: Penalty) -> Grid:
    """From a penalty that leaves next to nothing, down to one that hardly holds back any column."""
    source, classes, width = Memory(problem.rows), len(problem.classes), problem.rows.X.shape[1]
    factors = np.ones(width) if penalty.factors is None else penalty.factors
    if not (penalised := factors > 0).any():
        raise OptionError("No term is penalised, so there is no penalty to choose. Leave the penalty out.")
    # This comes first, for ridge too, since it is what refuses NaN.
    top = largest_strength(source, classes, problem.names, intercept=problem.intercept, penalty=penalty)
    data = prepare(source, classes, centered=True)
    spread = np.ones(width)
    if not penalty.standardize:
        spread = replace(penalty, l1_ratio=1.0, standardize=True, factors=None).weights(data).l1[1:]
    spread, factors = spread[penalised], factors[penalised]
    total = data.totals.sum()
    # The ridge penalty that would halve each estimate, were its column alone.
    halving = (data.totals * (1 - data.totals / total)).mean() * spread**2 / factors
    depth = 1e-2 if data.counted > width else 1e-1  # wide data is fitted perfectly long before
    if penalty.l1_ratio < _RIDGE or not top > 1e-12 * total * (spread / factors).min():
        settled = depth * halving.min()  # and the top leaves a hundredth of a degree of freedom
        return Grid(np.geomspace(100 * halving.sum(), depth * settled, SIZE), True, True, settled)
    ease = spread / factors
    settled = depth * top * ease.min() / ease.max()
    if penalty.l1_ratio < 1:
        settled = min(settled, depth * halving.min() / (1 - penalty.l1_ratio))
    # A hair above the top, so that rounding leaves no estimate off zero.
    return Grid(np.geomspace(top * (1 + 1e-9), min(depth**2 * top, settled), SIZE), False, True, settled)


def beyond(edge: float, inner: float, ratio: float) -> np.ndarray:
    """Falling values that carry a grid on past `edge`, at its own spacing, by a factor of about `ratio`."""
    step = edge / inner
    count = math.ceil(math.log(ratio) / abs(math.log(step)))
    return np.sort(edge * step ** np.arange(1, count + 1))[::-1]
