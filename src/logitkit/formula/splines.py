"""Spline bases. Each is a mix of B-splines that leaves out the constant, which the intercept supplies."""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from logitkit.errors import FormulaError
from logitkit.formula.values import Values

MAX_DF = 500


def learn_bs(x: Values, degree: Any = 3, **options: Any) -> dict[str, Any]:
    """R's `bs`: every B-spline but the first."""
    degree = whole_number("degree", degree, 1, 10)
    knots = _knots(x, degree, least_df=degree, **options)
    return _state(knots, degree, np.eye(len(knots) - degree - 1)[:, 1:], natural=False)


def learn_ns(x: Values, **options: Any) -> dict[str, Any]:
    """R's `ns`: cubic, straight beyond the bounds, and zero at the lower one."""
    knots = _knots(x, 3, least_df=1, **options)
    mix = np.eye(len(knots) - 4)[:, 1:] @ _null_space(_end_curvature(knots)[:, 1:])
    return _state(knots, 3, mix, natural=True)


def learn_cr(x: Values, constraints: Any = "center", **options: Any) -> dict[str, Any]:
    """The curves of `ns`, in mgcv's basis: values at the knots, constrained to average zero."""
    if constraints != "center":
        raise FormulaError("constraints can only be 'center'.")
    knots = _knots(Values(x.distinct()), 3, least_df=1, **options)
    natural = _null_space(_end_curvature(knots))
    cardinal = natural @ np.linalg.inv(_spline(knots, natural, 3)(knots[3:-3]))
    means = x.total(partial(basis, _state(knots, 3, cardinal, natural=True))) / x.count
    return _state(knots, 3, cardinal @ _null_space(means[None]), natural=True)


def basis(state: dict[str, Any], x: np.ndarray) -> np.ndarray:
    """One row for each basis function."""
    knots = state["knots"]
    spline = _spline(knots, state["mix"], state["degree"])
    inside = np.clip(x, knots[0], knots[-1]) if state["natural"] else x
    values = spline(inside)
    beyond = np.flatnonzero(inside != x)
    values[beyond] += spline(inside[beyond], nu=1) * (x - inside)[beyond, None]
    return np.ascontiguousarray(values.T)


def pieces(state: dict[str, Any]) -> tuple[list[float], list[tuple[float, np.ndarray]]]:
    """The basis as polynomials: the breaks, and a Taylor series for each stretch that they leave.

    A series is its centre and, for each basis function, a row of coefficients with the highest power first.
    """
    spline = _spline(state["knots"], state["mix"], state["degree"])

    def series(x: float, degree: int) -> tuple[float, np.ndarray]:
        return x, np.transpose([spline(x, nu=k) / math.factorial(k) for k in range(degree, -1, -1)])

    breaks = sorted(set(state["knots"]))
    inner = [series((low + high) / 2, state["degree"]) for low, high in pairwise(breaks)]
    if state["natural"]:
        return breaks, [series(breaks[0], 1), *inner, series(breaks[-1], 1)]
    return breaks[1:-1], inner


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if value not in range(least, most + 1):
        raise FormulaError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)


def _knots(
    x: Values,
    degree: int,
    least_df: int,
    df: Any = None,
    knots: Any = None,
    lower_bound: Any = None,
    upper_bound: Any = None,
) -> np.ndarray:
    """The inner knots, given or at quantiles, between the repeated bounds."""
    least, most = x.range()
    low, high = least if lower_bound is None else lower_bound, most if upper_bound is None else upper_bound
    inner = [] if knots is None else knots if isinstance(knots, list) else [knots]
    if not all(isinstance(value, int | float) for value in (low, high, *inner)) or len(inner) > MAX_DF:
        raise FormulaError(f"knots and bounds must be numbers, and at most {MAX_DF} of them.")
    if not low < high or high < least or most < low:
        raise FormulaError(f"a spline needs a range of values, but has {low:g} to {high:g}.")
    if not all(low < knot < high for knot in inner):
        raise FormulaError(f"the knots must lie strictly between the bounds, {low:g} and {high:g}.")
    if df is not None:
        count = whole_number("df", df, least_df, MAX_DF) - least_df
        if knots is None:
            if (found := x.quantiles(np.linspace(0, 1, count + 2)[1:-1], low, high)) is None:
                raise FormulaError(
                    f"a spline needs a range of values, but has none from {low:g} to {high:g}."
                )
            inner = found.tolist()
        elif count != len(inner):
            raise FormulaError("df and knots disagree. Give only one of them.")
    # Heavy ties make quantiles coincide, and a repeated knot would put a kink in the curve.
    inner = sorted(set(inner) - {low, high})
    return np.array([low] * (degree + 1) + inner + [high] * (degree + 1), dtype=np.float64)


def _spline(knots: Any, mix: Any, degree: int) -> Any:
    from scipy.interpolate import BSpline

    return BSpline(knots, mix, degree)


def _end_curvature(knots: np.ndarray) -> np.ndarray:
    return _spline(knots, np.eye(len(knots) - 4), 3)(knots[[0, -1]], nu=2)


def _null_space(constraints: np.ndarray) -> np.ndarray:
    # By QR rather than SVD, which gives the same columns as R.
    return np.linalg.qr(constraints.T, mode="complete").Q[:, len(constraints) :]


def _state(knots: np.ndarray, degree: int, mix: np.ndarray, natural: bool) -> dict[str, Any]:
    labels = [str(i + 1) for i in range(mix.shape[1])]
    return {
        "labels": labels,
        "knots": knots.tolist(),
        "degree": degree,
        "mix": mix.tolist(),
        "natural": natural,
    }
