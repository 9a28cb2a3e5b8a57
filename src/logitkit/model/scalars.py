"""Expressions as functions of one row. Where NumPy would give NaN, they give it too or raise."""

import math
import operator
from bisect import bisect_right
from collections.abc import Callable
from functools import reduce
from typing import Any

from logitkit.formula import splines
from logitkit.formula.levels import spell
from logitkit.formula.operations import FUNCTIONS
from logitkit.formula.syntax import Node
from logitkit.formula.transforms import TRANSFORMS, State, polynomials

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
    node = node.bare()
    if node.op == "constant":
        return lambda row: node.value
    return operator.itemgetter(node.value) if node.op == "column" else number_reader(node)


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
    bases = [[1.0, *basis[1:]] for basis in map(polynomials, state["recurrences"], columns)]
    if len(bases) == 1:
        return bases[0][1:]
    return [math.prod(map(operator.getitem, bases, powers)) for powers in state["powers"]]


def _pieces(state: State) -> Callable[[float], list[float]]:
    breaks, series = splines.pieces(state)
    pieces = [(middle, rows.tolist()) for middle, rows in series]

    def basis(x: float) -> list[float]:
        middle, rows = pieces[bisect_right(breaks, x)]
        x, values = x - middle, []
        for polynomial in rows:
            value = 0.0
            for coefficient in polynomial:
                value = value * x + coefficient
            values.append(value)
        return values

    return basis
