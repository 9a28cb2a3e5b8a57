"""The table of coefficients: the order of its lines, and its Wald or profile intervals."""

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitkit.engine import Solution
from logitkit.engine.unpenalised.peak import Peak
from logitkit.engine.unpenalised.restricted import least_within
from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem

if TYPE_CHECKING:
    import pandas as pd

_QUICK = 2e7  # rows x coefficients cubed, for which profiling takes a moment


class Layout(NamedTuple):
    classes: list[Any]  # none for a binary fit
    terms: list[str]
    entries: np.ndarray  # the place of each line among all the coefficients, class by class

    @classmethod
    def of(cls, problem: Problem, baseline: bool) -> "Layout":
        """With `baseline`, the first of several classes is all zeros, and is left out."""
        names = ["Intercept", *problem.names, *problem.thresholds]
        several = len(problem.classes) > 2 and not problem.ordered
        order = problem.design.display_order() if problem.design else range(len(problem.names))
        shown = [0] * problem.intercept + [i + 1 for i in order]
        shown += range(len(problem.names) + 1, len(names))
        first, outputs = int(baseline and several), len(problem.classes) if several else 1
        entries = np.arange(outputs * len(names)).reshape(outputs, -1)[first:, shown].ravel()
        return cls(list(problem.classes[first:]) if several else [], [names[i] for i in shown], entries)

    def estimates(self, solution: Solution) -> np.ndarray:
        """NaN where aliased, and infinite where separated."""
        estimate = np.where(solution.infinite != 0, np.copysign(np.inf, solution.infinite), solution.coef)
        estimate[solution.aliased] = np.nan
        return estimate.T.ravel()[self.entries]


def labels(classes: Sequence[Any], terms: Sequence[str]) -> "pd.Index":
    """The index of a table by term, or by class and term."""
    import pandas as pd

    if not classes:
        return pd.Index(terms, name="term")
    codes = np.divmod(np.arange(len(classes) * len(terms)), len(terms) or 1)
    return pd.MultiIndex([classes, terms], codes, names=["class", "term"], verify_integrity=False)


def as_frame(columns: dict[str, np.ndarray], index: "pd.Index") -> "pd.DataFrame":
    """Of floats. pandas takes one block of them several times faster than it takes a dict."""
    import pandas as pd

    return pd.DataFrame(np.array([*columns.values()]).T, index, _headings(*columns).copy(), copy=False)


@cache
def _headings(*names: str) -> "pd.Index":
    """Making an index of text takes a quarter of a small table's time. Copying one does not."""
    import pandas as pd

    return pd.Index(names)


def usual_interval(problem: Problem) -> str:
    """For a summary. Wald's intervals are poor on just the data that calls for Firth's method."""
    width = len(problem.names) + 1
    return "profile" if problem.firth and width <= 30 and len(problem.rows) * width**3 <= _QUICK else "wald"


def check_interval(interval: str, problem: Problem, solution: Solution) -> None:
    if not (isinstance(interval, str) and interval in ("wald", "profile")):
        raise OptionError(f"`interval` must be 'wald' or 'profile', not {interval!r}.")
    if interval == "profile" and problem.errors:
        raise OptionError(
            "Profile intervals trust the likelihood, which `robust` and `cluster` do not. "
            "Let `interval` be 'wald', or fit with neither."
        )
    if interval == "profile" and solution.peak is None:
        raise OptionError("A penalised or bounded fit has no profile intervals. Leave out `interval`.")


def profiled(
    problem: Problem, solution: Solution, entries: np.ndarray, estimate: np.ndarray, level: float
) -> dict[str, np.ndarray]:
    """The columns that take the place of Wald's. A Firth fit gets the tests that match its intervals."""
    assert solution.peak
    low, high = solution.peak.profile(float(level), entries)
    columns = {"conf_low": low, "conf_high": high}
    if problem.firth:
        assert isinstance(solution.peak, Peak)
        roots = np.sqrt(np.clip([_ratio_statistic(solution.peak, k) for k in entries.tolist()], 0, None))
        columns["statistic"] = np.copysign(roots, estimate)
        columns["p_value"] = np.array([math.erfc(root / math.sqrt(2)) for root in roots.tolist()])
    return columns


def _ratio_statistic(peak: Peak, place: int) -> float:
    """Twice the rise of the whole model's objective when one coefficient is held at zero."""
    if peak.unknown[place]:
        return math.nan
    span = np.eye(len(peak.unknown))
    if place == 0:  # the intercept at the data's own zero, which is not the centre
        span[0, 1:] = peak.data.center
    free = peak.likelihood.theta(np.arange(len(span)))
    return 2 * (least_within(peak, span[:, free[free != place]]) - peak.point.value)
