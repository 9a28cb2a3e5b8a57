"""What one term adds to the score. Coefficients go inside lookups and curves, which keeps the SQL short."""

import math
from typing import Any

import numpy as np
from sqlglot import exp

from logitkit.formula.design import Design, Term, Variable
from logitkit.model.sql.dialects import Dialect
from logitkit.model.sql.operations import bare, compare, keyed, number
from logitkit.model.sql.tree import Sql, Value, case, check_size, infix, lift, total


def term_sum(db: Dialect, design: Design, term: Term, coef: np.ndarray) -> Sql:
    axes = design._axes(term)
    variables = [design.variables[term.variables[i]] for i in axes]
    check_size(math.prod([variable.width(False) for variable in variables]))
    cuts = [term.reduced[i] for i in axes]
    weights = coef.reshape([variable.width(cut) for variable, cut in zip(variables, cuts, strict=True)])
    if any(cuts):  # baselines are listed too, so that only an unseen level finds no match
        weights = np.pad(weights, [(int(cut), 0) for cut in cuts])
    return lift(_contract(db, variables[::-1], weights.T))


def _contract(db: Dialect, variables: list[Variable], weights: np.ndarray) -> Value:
    if not variables:
        return float(weights)
    variable, *others = variables
    node = bare(variable.node)
    parts = [_contract(db, others, row) for row in weights]
    if variable.levels is not None:
        x, keys = keyed(db, node, variable.levels)
        return case(*zip(keys, parts, strict=True), of=x)
    if variable.labels is None:
        return infix(exp.Mul, parts[0], number(db, node))
    inputs = [number(db, arg) for arg in node.args]
    if node.op == "poly":
        columns = _polynomials(node.value, inputs)
    elif others:
        columns = [_curve(node.value, inputs[0], unit) for unit in np.eye(len(parts))]
    else:
        return _curve(node.value, inputs[0], weights)
    return total([infix(exp.Mul, part, x) for part, x in zip(parts, columns, strict=True)])


def _polynomials(state: dict[str, Any], inputs: list[Sql]) -> list[Sql]:
    bases = [
        [_polynomial(recurrence, x, degree + 1) for degree in range(len(recurrence["steps"]))]
        for recurrence, x in zip(state["recurrences"], inputs, strict=True)
    ]
    return [
        infix(exp.Mul, *[basis[power - 1] for basis, power in zip(bases, powers, strict=True) if power])
        for powers in state["powers"]
    ]


def _polynomial(recurrence: dict[str, Any], x: Sql, degree: int) -> Sql:
    """A product over its roots: written out, the recurrence would grow exponentially with the degree."""
    shift, back, norm = np.array(recurrence["steps"][:degree]).T
    jacobi = np.diag(shift - shift[0]) + np.diag(np.sqrt(norm[:-1]) * np.sqrt(back[1:]), -1)
    lift(float(jacobi.sum()))  # refuses numbers that have overflowed
    centred, roots = x - float(shift[0]), np.linalg.eigvalsh(jacobi).tolist()
    factors = [(centred - root) / size for root, size in zip(roots, norm.tolist(), strict=True)]
    return infix(exp.Mul, *factors) * recurrence["first"]


def _curve(state: dict[str, Any], x: Sql, weights: np.ndarray) -> Sql:
    """A weighted sum of a spline's columns, as one polynomial between each pair of knots."""
    from scipy.interpolate import BSpline

    degree = state["degree"]
    spline = BSpline(state["knots"], np.array(state["mix"]) @ weights, degree)
    knots = state["knots"][degree:-degree]

    def piece(start: float, order: int) -> Sql:
        taylor = [float(spline(start, nu=n)) / math.factorial(n) for n in range(order + 1)]
        value = lift(taylor.pop())
        for coefficient in reversed(taylor):
            value = (x - start) * value + coefficient
        return value

    pieces, ends = [piece(start, degree) for start in knots[:-1]], knots[1:-1]
    if state["natural"]:
        pieces, ends = [piece(knots[0], 1), *pieces, piece(knots[-1], 1)], knots
    branches = [(compare(x, "<", end), value) for end, value in zip(ends, pieces, strict=False)]
    return case(*branches, otherwise=pieces[-1]) if branches else pieces[-1]
