"""Transforms that learn from the training rows. What each learns is plain data, kept for prediction."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logitkit.errors import FormulaError
from logitkit.formula import splines
from logitkit.formula.splines import whole_number
from logitkit.formula.values import Values

MAX_DEGREE = 30
MAX_POLY_COLUMNS = 10_000

State = dict[str, Any]


class Transform(NamedTuple):
    """`learn(*columns, **options)` gives a state; `apply(state, *columns)` gives values.

    A transform of several columns returns them as the rows of an array and lists them in `state["labels"]`.
    The first option may be given by position.
    """

    learn: Callable[..., State]
    apply: Callable[..., np.ndarray]
    options: tuple[str, ...] = ()


def _learn_center(x: Values) -> State:
    return {"mean": float(x.total(np.asarray)) / x.count, "sd": 1.0}


def _learn_scale(x: Values) -> State:
    state, (low, high) = _learn_center(x), x.range()
    if low < high:  # a constant stays constant, so that the fit names it as aliased
        state["sd"] = math.sqrt(x.total(partial(_squared_distance, state["mean"])) / (x.count - 1))
    return state


def _squared_distance(mean: float, x: np.ndarray) -> np.ndarray:
    return (x - mean) ** 2


def _standardise(state: State, x: np.ndarray) -> np.ndarray:
    return (x - state["mean"]) / state["sd"]


def _learn_poly(*columns: Values, degree: Any = 1, raw: Any = False) -> State:
    degree = whole_number("degree", degree, 1, MAX_DEGREE)
    if raw not in (True, False):
        raise FormulaError("raw must be True or False.")
    width = math.comb(len(columns) + degree, degree) - 1
    if width > MAX_POLY_COLUMNS:
        raise FormulaError(f"{width:,} columns are over the limit of {MAX_POLY_COLUMNS:,}. Lower the degree.")
    powers: list[list[int]] = [[]]
    for _ in columns:  # the first column's power varies fastest, as in R
        powers = [
            [*head, power] for power in range(degree + 1) for head in powers if sum(head) + power <= degree
        ]
    return {
        "labels": [".".join(map(str, row)) for row in powers[1:]],
        "powers": powers[1:],
        "recurrences": [_monomials(degree) if raw else _orthonormal(x, degree) for x in columns],
    }


def _monomials(degree: int) -> State:
    return {"first": 1.0, "steps": [[0.0, 0.0, 1.0]] * degree}


def _orthonormal(x: Values, degree: int) -> State:
    """The three-term recurrence of the polynomials that are orthonormal over `x`."""
    if (distinct := len(x.distinct(degree + 1))) <= degree:
        raise FormulaError(f"the degree must be below the number of distinct values, which is {distinct}.")
    first, shift, norm = x.count**-0.5, _learn_center(x)["mean"], 0.0
    steps: list[list[float]] = []
    for _ in range(degree):
        square, moment = x.total(
            partial(_moments, {"first": first, "steps": [*steps, [shift, norm, 1.0]]})
        ).tolist()
        steps.append([shift, norm, math.sqrt(square)])
        shift, norm = moment / square, math.sqrt(square)
    return {"first": first, "steps": steps}


def _moments(recurrence: State, x: np.ndarray) -> np.ndarray:
    square = polynomials(recurrence, x)[-1] ** 2
    return np.array([square, x * square])


def polynomials(recurrence: State, x: Any) -> list[Any]:
    """Their values at a number or an array, from degree 0 up."""
    basis = [0.0, recurrence["first"]]
    for shift, back, norm in recurrence["steps"]:
        basis.append(((x - shift) * basis[-1] - back * basis[-2]) / norm)
    return basis[1:]


def _poly(state: State, *columns: np.ndarray) -> np.ndarray:
    values = np.ones((len(state["powers"]), len(columns[0])))
    for i, (x, recurrence) in enumerate(zip(columns, state["recurrences"], strict=True)):
        basis = polynomials(recurrence, x)
        for row, powers in zip(values, state["powers"], strict=True):
            if powers[i]:
                row *= basis[powers[i]]
    return values


_KNOTS = ("df", "knots", "lower_bound", "upper_bound")

TRANSFORMS = {
    "center": Transform(_learn_center, _standardise),
    "scale": Transform(_learn_scale, _standardise),
    "poly": Transform(_learn_poly, _poly, ("degree", "raw")),
    "ns": Transform(splines.learn_ns, splines.basis, _KNOTS),
    "cr": Transform(splines.learn_cr, splines.basis, (*_KNOTS, "constraints")),
    "bs": Transform(splines.learn_bs, splines.basis, (*_KNOTS, "degree")),
}
