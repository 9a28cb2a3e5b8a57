"""SQLGlot trees with arithmetic operators, explicit brackets and a bound on their size."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from sqlglot import exp

from logitkit.errors import OptionError

MAX_SIZE = 1_000_000
_RUN = 16  # a longer sum is split into brackets, since databases limit an expression's depth

Value: TypeAlias = "Sql | float"


@dataclass(frozen=True)
class Sql:
    """SQL cannot name a part of an expression. So parts are shared here, and `size` counts every use."""

    tree: Any
    size: int = 1

    def __post_init__(self) -> None:
        check_size(self.size)

    def __add__(self, other: Value) -> "Sql":
        return infix(exp.Add, self, other)

    def __sub__(self, other: Value) -> "Sql":
        return self if other == 0 else infix(exp.Sub, self, other)

    def __rsub__(self, other: float) -> "Sql":
        return infix(exp.Sub, other, self)

    def __mul__(self, other: Value) -> "Sql":
        return self if other == 1 else infix(exp.Mul, self, other)

    def __truediv__(self, other: Value) -> "Sql":
        return self if other == 1 else infix(exp.Div, self, other)

    def __rtruediv__(self, other: float) -> "Sql":
        return infix(exp.Div, other, self)

    def __neg__(self) -> "Sql":
        return Sql(exp.Neg(this=exp.Paren(this=self.tree)), self.size + 1)

    __radd__, __rmul__ = __add__, __mul__


def check_size(size: int) -> None:
    if size > MAX_SIZE:
        raise OptionError(
            f"The SQL would be over the limit of {MAX_SIZE:,} operations and values in one expression. "
            "Use fewer columns, levels or nested functions, or score with `predict`."
        )


def lift(value: Value) -> Sql:
    """A number gets an exponent, without which it would be an integer or a decimal."""
    if isinstance(value, Sql):
        return value
    if not math.isfinite(value):
        raise OptionError("The model has numbers too large for SQL. Rescale its columns and fit it again.")
    digits = repr(float(value) if abs(value) >= sys.float_info.min else 0.0).removesuffix(".0")
    return Sql(exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False))


def infix(kind: Any, *values: Value) -> Sql:
    """The values joined by an operator, from left to right."""
    if len(values) > _RUN:
        return infix(kind, *[infix(kind, *values[i : i + _RUN]) for i in range(0, len(values), _RUN)])
    parts = [lift(value) for value in values]
    # Every operand is a float already; `typed` keeps SQLGlot from adding casts.
    options = {"typed": True} if kind is exp.Div else {}
    tree = parts[0].tree if len(parts) == 1 else _operand(kind, parts[0].tree)
    for part in parts[1:]:
        tree = kind(this=tree, expression=_operand(kind, part.tree), **options)
    return Sql(tree, sum(part.size + 1 for part in parts) - 1)


def _operand(kind: Any, tree: Any) -> Any:
    binds_tighter = kind is exp.Add and isinstance(tree, exp.Mul)
    return exp.Paren(this=tree) if isinstance(tree, exp.Binary) and not binds_tighter else tree


def total(values: Sequence[Value]) -> Sql:
    return infix(exp.Add, *values)


def call(name: str, *values: Value) -> Sql:
    """A function under this very name, which SQLGlot does not rewrite."""
    parts = [lift(value) for value in values]
    tree = exp.Anonymous(this=name, expressions=[part.tree for part in parts])
    return Sql(tree, 1 + sum(part.size for part in parts))


def case(*branches: tuple[Value, Value], of: Sql | None = None, otherwise: "Value | None" = None) -> Sql:
    pairs = [(lift(when), lift(then)) for when, then in branches]
    last = None if otherwise is None else lift(otherwise)
    ifs = [exp.If(this=when.tree, true=then.tree) for when, then in pairs]
    size = sum(when.size + then.size for when, then in pairs) + sum(x.size for x in (of, last) if x)
    return Sql(exp.Case(this=of and of.tree, ifs=ifs, default=last and last.tree), size + 1)


def cast(value: Value, to: str, verbatim: bool = False) -> Sql:
    part, types = lift(value), exp.DataType.Type
    kind = exp.DataType(this=types.USERDEFINED, kind=to) if verbatim else exp.DataType(this=types[to])
    return Sql(exp.Cast(this=part.tree, to=kind), part.size + 1)


def double(value: Value) -> Sql:
    return cast(value, "DOUBLE")
