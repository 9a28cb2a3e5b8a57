"""Whether predicted probabilities come true at the rate they claim."""

import math
from typing import NamedTuple

import numpy as np

from logitkit.engine import probabilities, solve
from logitkit.inference.evaluation.ranking import Ranking
from logitkit.matrix import from_array
from logitkit.sources import Memory, Rows

GROUPS = 10


class Calibration(NamedTuple):
    """Rows in tenths by probability, lowest first. Ties stay together, so there may be fewer groups."""

    size: np.ndarray
    events: np.ndarray
    expected: np.ndarray  # events, by the model
    observed: np.ndarray  # the share of events
    predicted: np.ndarray  # the mean probability


class ChiSquared(NamedTuple):
    statistic: float
    df: int
    p_value: float


def grouped(ranking: Ranking, rows: int) -> Calibration:
    """Cut at the deciles, closed on the right, as R's `cut(p, quantile(p))` does."""
    events, p = ranking.events[::-1], ranking.p[::-1]
    size = events + ranking.others[::-1]
    reached = np.cumsum(size)
    reached *= max(1.0, rows / reached[-1])  # weights that are shares of a row cannot be counted off
    positions = np.floor((reached[-1] - 1) * np.arange(1, GROUPS) / GROUPS)
    starts = np.unique([0, *(np.searchsorted(reached, positions, side="right") + 1)])
    size, events, expected = (np.add.reduceat(x, starts[starts < len(p)]) for x in (size, events, size * p))
    return Calibration(size, events, expected, events / size, expected / size)


def hosmer_lemeshow(groups: Calibration, training: bool) -> ChiSquared:
    """Fitting to the same rows costs two degrees of freedom."""
    from scipy.special import chdtrc

    misses = (groups.events - groups.expected) ** 2
    with np.errstate(all="ignore"):
        terms = misses / (groups.expected * (1 - groups.predicted))
    statistic = float(terms[misses > 0].sum())
    df = max(len(terms) - 2 * training, 0)
    return ChiSquared(statistic, df, float(chdtrc(df, statistic)) if df else math.nan)


def intercept(ranking: Ranking) -> tuple[float, float]:
    """The shift of the log-odds that makes the expected events the observed ones, and its error."""
    z, size = ranking.z, ranking.events + ranking.others
    others, events = (counts[-1] for counts in ranking.flagged)
    if not (others and events):
        return math.nan, math.nan
    base = math.log(events / others)
    low, high = base - float(z[0]) - 1, base - float(z[-1]) + 1
    shift, stride = min(max(0.0, low), high), math.inf
    # Newton's method, with bisection where it strays or stalls. scipy.optimize takes far longer to import.
    while True:
        p = probabilities(z + shift)
        excess, information = float(size @ p - events), float(size @ (p * (1 - p)))
        if not stride > 1e-12 * (1 + abs(shift)):
            break
        low, high = (low, shift) if excess > 0 else (shift, high)
        target = shift - excess / information if information else math.inf
        if not (low <= target <= high and abs(target - shift) <= stride / 2):
            target = low / 2 + high / 2
        shift, stride = target, abs(target - shift)
    if information < 1e-9 * min(others, events):  # every row is certain, so any shift would do
        return math.nan, math.nan
    return shift, information**-0.5


def slope(ranking: Ranking) -> tuple[float, float]:
    """The coefficient of a logistic regression on the log-odds, and its error."""
    events, others = np.flatnonzero(ranking.events), np.flatnonzero(ranking.others)
    # Without overlap between the classes there is no finite slope.
    if not (len(events) and len(others)) or events[-1] <= others[0] or others[-1] <= events[0]:
        return math.nan, math.nan
    z = np.concatenate([ranking.z[others], ranking.z[events]])
    weights = np.concatenate([ranking.others[others], ranking.events[events]])
    y = np.repeat(np.array([0, 1], np.int8), [len(others), len(events)])
    line = solve(Memory(Rows(from_array(z[:, None]), y, weights)), 2, ["log-odds"], covariance=True)
    if line.warnings or line.covariance is None:
        return math.nan, math.nan
    return float(line.coef[1]), math.sqrt(line.covariance[1, 1])
