"""SQL expressions with arithmetic operators, explicit brackets and a bound on their size."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from logitkit.errors import OptionError

MAX_SIZE = 1_000_000
_RUN = 16  # a longer sum is split into brackets, since databases limit an expression's depth

Value: TypeAlias = "Sql | float"


@dataclass(slots=True)
class Sql:
    """Names and levels get in only through `Dialect`, which quotes them."""

    text: str
    size: int = 1  # operations and values; SQL cannot name a part, so each use of one counts
    operator: str = ""  # the outermost, if it needs brackets

    def __add__(self, other: Value) -> "Sql":
        return infix("+", self, other)

    def __sub__(self, other: Value) -> "Sql":
        return self if other == 0 else infix("-", self, other)

    def __rsub__(self, other: float) -> "Sql":
        return infix("-", other, self)

    def __mul__(self, other: Value) -> "Sql":
        return self if other == 1 else infix("*", self, other)

    def __truediv__(self, other: Value) -> "Sql":
        return self if other == 1 else infix("/", self, other)

    def __rtruediv__(self, other: float) -> "Sql":
        return infix("/", other, self)

    def __neg__(self) -> "Sql":
        return filled("-({})", self)

    __radd__, __rmul__ = __add__, __mul__


NULL = Sql("NULL")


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
    return Sql(digits if "e" in digits else f"{digits}e0")


def filled(template: str, *values: Value, operator: str = "") -> Sql:
    """The template with a value at each `{}`."""
    parts = [lift(value) for value in values]
    check_size(size := 1 + sum([part.size for part in parts]))
    return Sql(template.format(*[part.text for part in parts]), size, operator)


def infix(operator: str, *values: Value) -> Sql:
    """The values joined by an operator, from left to right."""
    if len(values) > _RUN:
        return infix(operator, *[infix(operator, *values[i : i + _RUN]) for i in range(0, len(values), _RUN)])
    parts = [lift(value) for value in values]
    if len(parts) == 1:
        return parts[0]
    bare = ("", "*") if operator == "+" else ("",)
    slots = ["{}" if part.operator in bare else "({})" for part in parts]
    return filled(f" {operator} ".join(slots), *parts, operator=operator)


def total(values: Sequence[Value]) -> Sql:
    return infix("+", *values)


def call(name: str, *values: Value) -> Sql:
    return filled(f"{name}({', '.join(['{}'] * len(values))})", *values)


def case(*branches: tuple[Value, Value], of: Sql | None = None, otherwise: "Value | None" = None) -> Sql:
    first, last = ([] if x is None else [x] for x in (of, otherwise))
    template = "CASE" + " {}" * len(first) + " WHEN {} THEN {}" * len(branches) + " ELSE {}" * len(last)
    return filled(template + " END", *first, *[x for branch in branches for x in branch], *last)
