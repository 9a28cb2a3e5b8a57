"""Expressions as functions of one row. Where NumPy would give NaN, they give it too or raise."""

import math
import operator
from bisect import bisect_right
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from logitkit.formula import splines
from logitkit.formula.levels import spell
from logitkit.formula.operations import FUNCTIONS
from logitkit.formula.syntax import Node
from logitkit.formula.transforms import TRANSFORMS, State

Reader = Callable[[Any], Any]

_UNARY: dict[str, Callable[[float], Any]] = {
    **{name: getattr(math, name) for name in FUNCTIONS if hasattr(math, name)},
    "abs": abs,
    "negative": operator.neg,
    "not": operator.not_,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"//": operator.floordiv, "%": operator.mod, "**": math.pow, "minimum": min, "maximum": max},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"and": lambda a, b: bool(a and b), "or": lambda a, b: bool(a or b)},
}


def raw_reader(node: Node) -> Reader:
    """The value as the row gives it, which may be text."""
    if node.op == "column":
        return operator.itemgetter(node.value)
    if node.op == "constant":
        return lambda row: node.value
    return raw_reader(node.args[0]) if node.op in ("I", "C") else number_reader(node)


def number_reader(node: Node) -> Reader:
    """A float, or a list of them for a basis."""
    op, state = node.op, node.value
    if op == "column":
        return lambda row: float(row[state])
    if op == "constant":
        return lambda row: float(state)
    if op in ("==", "!=", "in"):
        return _matcher(node)
    first, *rest = readers = [number_reader(arg) for arg in node.args]
    if op == "I":
        return first
    if op in _UNARY:
        unary = _UNARY[op]
        return lambda row: float(unary(_known(first(row))))
    if op in _BINARY:
        binary, second = _BINARY[op], rest[0]
        if len(rest) == 1:
            return lambda row: float(binary(_known(first(row)), _known(second(row))))
        return lambda row: float(reduce(binary, [_known(read(row)) for read in readers]))
    if op == "poly":
        return lambda row: _poly(state, [_known(read(row)) for read in readers])
    apply = TRANSFORMS[op].apply
    if apply is splines.basis:
        basis = _pieces(state)
        return lambda row: basis(_known(first(row)))
    return lambda row: apply(state, first(row))


def _known(x: float) -> float:
    """A comparison, a power or a minimum would turn NaN into an answer."""
    if x - x:
        raise ArithmeticError
    return x


def _matcher(node: Node) -> Reader:
    first, *rest = [raw_reader(arg) for arg in node.args]
    wanted, negated = node.value, node.op == "!="

    def match(row: Any) -> float:
        value, choices = first(row), [rest[0](row)] if rest else wanted
        if not choices:
            raise ValueError
        return float(negated != any([_same(value, choice) for choice in choices]))

    return match


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, str) and isinstance(b, str) and a and b:
        return a == b
    if isinstance(a, str) or isinstance(b, str):
        text, number = (a, b) if isinstance(a, str) else (b, a)
        _known(float(number))
        if not text:
            raise ValueError
        return text == spell(number)
    return _known(float(a)) == _known(float(b)) and a == b


def _poly(state: State, columns: list[float]) -> list[float]:
    bases = []
    for x, recurrence in zip(columns, state["recurrences"], strict=True):
        previous, current, basis = 0.0, recurrence["first"], [1.0]
        for shift, back, norm in recurrence["steps"]:
            previous, current = current, ((x - shift) * current - back * previous) / norm
            basis.append(current)
        bases.append(basis)
    if len(bases) == 1:
        return bases[0][1:]
    return [math.prod(map(operator.getitem, bases, powers)) for powers in state["powers"]]


def _pieces(state: State) -> Callable[[float], list[float]]:
    """A spline basis as Taylor series about the middle of each span, and natural ones as lines beyond."""
    spline = splines._spline(state["knots"], state["mix"], state["degree"])

    def series(x: float, degree: int) -> tuple[float, list[list[float]]]:
        return x, np.transpose([spline(x, nu=k) / math.factorial(k) for k in range(degree, -1, -1)]).tolist()

    breaks = sorted(set(state["knots"]))
    pieces = [series((low + high) / 2, state["degree"]) for low, high in pairwise(breaks)]
    ends = [series(x, 1) for x in (breaks[0], breaks[-1])] if state["natural"] else [pieces[0], pieces[-1]]
    pieces = [ends[0], *pieces, ends[1]]

    def basis(x: float) -> list[float]:
        middle, polynomials = pieces[bisect_right(breaks, x)]
        x, values = x - middle, []
        for polynomial in polynomials:
            value = 0.0
            for coefficient in polynomial:
                value = value * x + coefficient
            values.append(value)
        return values

    return basis
