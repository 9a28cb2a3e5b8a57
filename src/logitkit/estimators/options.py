"""What scikit-learn's arguments mean to the engine. These checks run on every fit, so they are kept cheap."""

import math
import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np

from logitkit.engine import TOLERANCE
from logitkit.errors import LogitkitWarning, OptionError

_NUMBER = (float, int, Real)  # the concrete types first: asking an abstract one is slow
_TIGHTEST = 1e-14
_TINY = 1000  # values of X, up to which the last digits cost only microseconds
_FIXED_RATIOS = {"l1": 1.0, "l2": 0.0, None: 0.0, "none": 0.0}
_PENALTIES = ("deprecated", "elasticnet", *_FIXED_RATIOS)
_SOFTMAX = ("auto", "multinomial", "deprecated", "warn")


def strength(penalty: Any, C: Any, alpha: Any) -> float:
    """`alpha` is 1 / C. Whichever has left its default counts."""
    value = _checked_alpha(alpha)
    if not _is_default(C, 1):
        inverse = 1 / _checked_C(C)
        if value != 1 and not math.isclose(value, inverse):
            raise OptionError(f"alpha is 1 / C, so alpha={alpha} and C={C} disagree. Set only one of them.")
        value = inverse
    if penalty is not None and penalty != "none":
        return value
    if value not in (0, 1):
        message = "Setting penalty=None will ignore the C and l1_ratio parameters, and alpha."
        warnings.warn(message, LogitkitWarning, stacklevel=4)
    return 0.0


def ratio(penalty: Any, l1_ratio: Any) -> float:
    """The share of L1. A `penalty` of "l1" or "l2" overrules `l1_ratio`."""
    if penalty not in _PENALTIES:
        raise OptionError(f"penalty must be 'l2', 'l1', 'elasticnet' or None, not {penalty!r}.")
    if l1_ratio is None:
        if penalty == "elasticnet":
            raise OptionError("l1_ratio must be specified when penalty is elasticnet.")
        return _FIXED_RATIOS.get(penalty, 0.0)
    if not (isinstance(l1_ratio, _NUMBER) and 0 <= float(l1_ratio) <= 1):
        raise OptionError(f"l1_ratio must lie from 0 (ridge) to 1 (lasso), not {l1_ratio!r}.")
    meant = _FIXED_RATIOS.get(penalty, float(l1_ratio))
    if l1_ratio and meant != float(l1_ratio):
        message = f"l1_ratio parameter is only used when penalty is 'elasticnet'. Got (penalty={penalty})."
        warnings.warn(message, LogitkitWarning, stacklevel=4)
    return meant


def tolerance(tol: Any, shape: tuple[int, int], among: int = 1) -> float:
    """`tol` bounds a gradient, and the engine's tolerance a gap, which goes as the gradient's square.

    A fit that is one `among` many can afford the last digits on more data.
    """
    if not (isinstance(tol, _NUMBER) and float(tol) >= 0):
        raise OptionError(f"tol must be a number, zero or more, not {tol!r}.")
    if shape[0] * shape[1] <= _TINY * among:
        return _TIGHTEST
    return TOLERANCE if float(tol) >= 1e-4 else min(max(float(tol) ** 2, _TIGHTEST), TOLERANCE)


def check_model(fit_intercept: Any, multi_class: Any, classes: int) -> None:
    if fit_intercept not in (True, False):
        raise OptionError(f"fit_intercept must be True or False, not {fit_intercept!r}.")
    if multi_class not in _SOFTMAX and (multi_class != "ovr" or classes > 2):
        raise OptionError(
            f"multi_class={multi_class!r} is not on offer: several classes make one multinomial model. "
            "For one model a class, wrap the estimator in sklearn.multiclass.OneVsRestClassifier."
        )


def grid_of_strengths(Cs: Any, alphas: Any) -> tuple[np.ndarray, np.ndarray]:
    """The grid as values of C and of alpha, so that those given come back to the last digit."""
    by_C = not _is_default(Cs, 10)
    if by_C and not _is_default(alphas, 10):
        raise OptionError("Set either alphas or Cs, but not both: each alpha is 1 / C.")
    name, given, checked = ("Cs", Cs, _checked_C) if by_C else ("alphas", alphas, _checked_alpha)
    if isinstance(given, Integral) and int(given) > 0:
        return np.logspace(-4, 4, int(given)), np.logspace(4, -4, int(given))
    if np.ndim(given) != 1 or not len(given):
        raise OptionError(f"{name} must be a count, 1 or more, or a list of values, not {given!r}.")
    grid = np.array([checked(value) for value in given])
    with np.errstate(divide="ignore"):
        return (grid, 1 / grid) if by_C else (1 / grid, grid)


def grid_of_ratios(penalty: Any, l1_ratios: Any) -> np.ndarray:
    if penalty is None or penalty == "none":
        raise OptionError("Without a penalty there is nothing to choose. Use LogisticRegression instead.")
    if is_unset(l1_ratios) and penalty != "elasticnet":
        return np.array([ratio(penalty, None)])
    if np.ndim(l1_ratios) != 1 or not len(l1_ratios):
        raise OptionError(f"l1_ratios must be an array-like of numbers between 0 and 1, not {l1_ratios!r}.")
    ratios = np.array([ratio(penalty, value) for value in l1_ratios])
    return ratios[:1] if penalty in _FIXED_RATIOS else ratios


def is_unset(value: Any) -> bool:
    """scikit-learn marks a default that is about to change with "warn"."""
    return value is None or (isinstance(value, str) and value == "warn")


def _is_default(value: Any, default: int) -> bool:
    """scikit-learn's own default for C and Cs is "deprecated", from version 1.10."""
    return isinstance(value, (str, *_NUMBER)) and value in (default, "deprecated")


def _checked_C(C: Any) -> float:
    if not (isinstance(C, _NUMBER) and float(C) > 0):
        raise OptionError(f"C must be above zero, or infinite for no penalty, not {C!r}.")
    return float(C)


def _checked_alpha(alpha: Any) -> float:
    if not (isinstance(alpha, _NUMBER) and 0 <= float(alpha) < np.inf):
        raise OptionError(f"alpha must be finite and above zero, or zero for no penalty, not {alpha!r}.")
    return abs(float(alpha))  # -0.0 would make C negative
