"""Wald tests and intervals."""

import math
from numbers import Real
from statistics import NormalDist

import numpy as np

from logitkit.errors import OptionError


def wald(estimate: np.ndarray, variance: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """The columns of a table of estimates. An estimate that is not finite has NaN in all the others."""
    if not (isinstance(level, Real) and 0 < level < 1):
        raise OptionError(f"`level` must lie between 0 and 1, such as 0.95, not {level!r}.")
    error = np.sqrt(np.where(np.isfinite(estimate) & (variance > 0), variance, np.nan))
    statistic = estimate / error
    margin = -NormalDist().inv_cdf((1 - float(level)) / 2) * error
    return {
        "estimate": estimate,
        "std_error": error,
        "statistic": statistic,
        # erfc keeps its digits far out in the tail, where 1 - cdf is 0.
        "p_value": np.array([math.erfc(abs(z) / math.sqrt(2)) for z in statistic.tolist()]),
        "conf_low": estimate - margin,
        "conf_high": estimate + margin,
    }
