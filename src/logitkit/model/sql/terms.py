"""What one term adds to the score. Coefficients go inside lookups and curves, which keeps the SQL short."""

import math
from functools import reduce
from typing import Any

import numpy as np

from logitkit.formula import splines
from logitkit.formula.design import Design, Term, Variable
from logitkit.model.sql.dialects import Dialect
from logitkit.model.sql.operations import compare, keyed, number
from logitkit.model.sql.text import Sql, Value, case, check_size, infix, lift, total


def term_sum(db: Dialect, design: Design, term: Term, coef: np.ndarray) -> Sql:
    axes = design.axes(term)
    check_size(math.prod([axis.variable.width(False) for axis in axes]))
    weights = coef.reshape([axis.width for axis in axes])
    if any(term.reduced):  # baselines are listed too, so that only an unseen level finds no match
        weights = np.pad(weights, [(int(axis.reduced), 0) for axis in axes])
    return lift(_contract(db, [axis.variable for axis in reversed(axes)], weights.T))


def _contract(db: Dialect, variables: list[Variable], weights: np.ndarray) -> Value:
    if not variables:
        return float(weights)
    variable, *others = variables
    node = variable.node.bare()
    parts = [_contract(db, others, row) for row in weights]
    if variable.levels is not None:
        x, keys = keyed(db, node, variable.levels)
        return case(*zip(keys, parts, strict=True), of=x)
    if variable.labels is None:
        return infix("*", parts[0], number(db, node))
    inputs = [number(db, arg) for arg in node.args]
    if node.op == "poly":
        columns = _polynomials(node.value, inputs)
    else:
        columns = _curves(node.value, inputs[0], np.eye(len(parts)) if others else weights[None])
        if not others:
            return columns[0]
    return total([infix("*", part, x) for part, x in zip(parts, columns, strict=True)])


def _polynomials(state: dict[str, Any], inputs: list[Sql]) -> list[Sql]:
    bases = [
        [_polynomial(recurrence, x, degree + 1) for degree in range(len(recurrence["steps"]))]
        for recurrence, x in zip(state["recurrences"], inputs, strict=True)
    ]
    return [
        infix("*", *[basis[power - 1] for basis, power in zip(bases, powers, strict=True) if power])
        for powers in state["powers"]
    ]


def _polynomial(recurrence: dict[str, Any], x: Sql, degree: int) -> Sql:
    """A product over its roots: written out, the recurrence would grow exponentially with the degree."""
    shift, back, norm = np.array(recurrence["steps"][:degree]).T
    jacobi = np.diag(shift - shift[0]) + np.diag(np.sqrt(norm[:-1]) * np.sqrt(back[1:]), -1)
    lift(float(jacobi.sum()))  # refuses numbers that have overflowed
    centred, roots = x - float(shift[0]), np.linalg.eigvalsh(jacobi).tolist()
    factors = [(centred - root) / size for root, size in zip(roots, norm.tolist(), strict=True)]
    return infix("*", *factors) * recurrence["first"]


def _curves(state: dict[str, Any], x: Sql, weights: np.ndarray) -> list[Sql]:
    """For each row of weights, that sum of a spline's columns, as a polynomial between each two knots."""
    breaks, series = splines.pieces(state)

    def piece(middle: float, coefficients: np.ndarray) -> Sql:
        first, *rest = coefficients.tolist()
        return reduce(lambda value, coefficient: (x - middle) * value + coefficient, rest, lift(first))

    def curve(row: np.ndarray) -> Sql:
        *values, last = [piece(middle, row @ coefficients) for middle, coefficients in series]
        branches = [(compare(x, "<", end), value) for end, value in zip(breaks, values, strict=True)]
        return case(*branches, otherwise=last) if branches else last

    return [curve(row) for row in weights]
