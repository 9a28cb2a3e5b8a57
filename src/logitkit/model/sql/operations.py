"""A formula's operations in SQL. Where NumPy gives NaN or infinity, a database would often raise an error."""

import math
import sys
from collections.abc import Sequence
from typing import Any

from logitkit.formula.levels import spell
from logitkit.formula.operations import ARITHMETIC
from logitkit.formula.syntax import Node
from logitkit.model.sql.dialects import Dialect
from logitkit.model.sql.text import NULL, Sql, call, case, filled, infix, lift, total

_COMPARISONS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "<>"}


def finite(x: Sql) -> Sql:
    return compare(call("ABS", x), "<=", sys.float_info.max)


def compare(a: Sql, op: str, b: Sql | float) -> Sql:
    return infix(_COMPARISONS[op], a, b)


def keyed(db: Dialect, node: Node, levels: Sequence[Any]) -> tuple[Sql, list[Sql]]:
    """An expression and its levels, in one type."""
    node = node.bare()
    if node.op == "column" and any(isinstance(x, str) or (type(x) is int and abs(x) > 2**53) for x in levels):
        return db.text(node.value), [db.string(spell(level)) for level in levels]
    return db.known(number(db, node)), [_constant(db, level) for level in levels]


def number(db: Dialect, node: Node) -> Sql:
    """The expression as a float."""
    node = node.bare()
    op = node.op
    if op == "column":
        return db.number(node.value)
    if (value := _fixed(node)) is not None:
        return db.double(_constant(db, value))
    if op == "in":
        return _among(db, node.args[0], node.value)
    if op in ("==", "!=") and (equal := _equal_levels(db, *map(Node.bare, node.args))):
        return equal if op == "==" else 1.0 - equal
    args = [number(db, arg) for arg in node.args]
    if op in ("center", "scale"):
        return (args[0] - node.value["mean"]) / node.value["sd"]
    if op in ("and", "or", "not"):
        truths = [_indicator(db, compare(db.known(x), "!=", 0.0)) for x in args]
        least = len(args) if op == "and" else 1
        return _indicator(db, compare(total(truths), "<" if op == "not" else ">=", least))
    if len(args) == 1:
        return _unary(db, op, args[0])
    return _binary(db, op, args[0], args[1], _fixed(node.args[1]))


def _fixed(node: Node) -> Any:
    """The value of arithmetic on constants alone, or None."""
    if node.op == "constant":
        return node.value if isinstance(node.value, str) else float(node.value)
    values = [_fixed(arg) for arg in node.args] if node.op in ARITHMETIC else [None]
    return None if None in values else float(ARITHMETIC[node.op](*values))


def _constant(db: Dialect, value: Any) -> Sql:
    if isinstance(value, str) or value != value:  # equal to no number
        return NULL
    return lift(value) if math.isfinite(value) else db.infinity * math.copysign(1, value)


def _indicator(db: Dialect, test: Sql) -> Sql:
    return db.double(filled("CASE ({}) WHEN TRUE THEN 1e0 WHEN FALSE THEN 0e0 END", test))


def _among(db: Dialect, node: Node, levels: Sequence[Any]) -> Sql:
    x, keys = keyed(db, node, levels or [""])
    if not levels or not (listed := [key for key in keys if key is not NULL]):
        return _indicator(db, compare(x, "!=", x))
    return _indicator(db, filled("({}) {}", x, call("IN ", *listed)))


def _equal_levels(db: Dialect, a: Node, b: Node) -> Sql | None:
    """`a == b`, if either side may be text."""
    for side, other in ((a, b), (b, a)):
        if side.op == "constant" and isinstance(side.value, str):
            return _among(db, other, [side.value])
    if not a.op == b.op == "column":
        return None
    texts = [call("LOWER", db.text(side.value)) for side in (a, b)]
    known = infix("AND", *[compare(text, "!=", db.string("nan")) for text in texts])
    return case((known, _indicator(db, compare(db.column(a.value), "==", db.column(b.value)))))


def _unary(db: Dialect, op: str, x: Sql) -> Sql:
    match op:
        case "negative":
            return -x
        case "abs":
            return call("ABS", x)
        case "floor" | "ceil":
            return _rounded(db, op.upper(), x)
        case "sin" | "cos":
            return case((finite(x), call(op.upper(), x)))
        case "sqrt":
            return case((compare(x, ">=", 0.0), call("SQRT", x)))
        case "exp":
            large = compare(db.known(x), ">", math.log(sys.float_info.max))
            return case((large, db.infinity), (compare(x, "<", -708.0), 0.0), otherwise=call("EXP", x))
        case "expm1":  # this and log1p undo the rounding near 1, by Kahan's method
            u, size = call("EXP", x), call("ABS", x)
            near = (compare(size, "<", 1e-15), x), (compare(size, "<", 1.0), (u - 1.0) * (x / call("LN", u)))
            return case(*near, otherwise=_unary(db, "exp", x) - 1.0)
        case "log1p":
            u, size = x + 1.0, call("ABS", x)
            near = (compare(size, "<", 1e-15), x), (compare(size, "<", 0.5), call("LN", u) * (x / (u - 1.0)))
            return case(*near, otherwise=_unary(db, "log", u))
    return case((compare(x, ">", 0.0), _logarithm(db, op, x)), (compare(x, "==", 0.0), -db.infinity))


def _logarithm(db: Dialect, op: str, x: Sql) -> Sql:
    if op == "log" or db.name == "duckdb":
        return call("LN" if op == "log" else op.upper(), x)
    base = float(op.removeprefix("log"))
    rough = call("LN", x) / math.log(base)
    whole = db.double(call("ROUND", rough))  # so that floor(log10(1000)) is 3
    return case((compare(call("POWER", base, whole), "==", x), whole), otherwise=rough)


def _rounded(db: Dialect, function: str, x: Sql) -> Sql:
    # Spark rounds to an integer type, which has no room for large numbers or NaN.
    return case((compare(call("ABS", x), "<", 2.0**52), db.double(call(function, x))), otherwise=x)


def _binary(db: Dialect, op: str, a: Sql, b: Sql, fixed: float | None) -> Sql:
    """`fixed` is b's value if it is a constant, which needs fewer guards."""
    if op in ("+", "-", "*"):
        return infix(op, a, b)
    if op == "/":
        return a / b if fixed else case((compare(b, "==", 0.0), a * db.infinity), otherwise=a / b)
    if op == "**" and fixed and fixed > 0 and fixed.is_integer():
        return call("POWER", a, b)
    a, b = db.known(a), b if fixed is not None else db.known(b)
    if op in _COMPARISONS:
        return _indicator(db, compare(a, op, b))
    if op in ("minimum", "maximum"):
        first, second = (a, b) if op == "minimum" else (b, a)
        return case((compare(a, "<=", b), first), (compare(a, ">", b), second))
    if op == "**":
        pole = infix("AND", compare(a, "==", 0.0), compare(b, "<", 0.0))
        real = infix("OR", compare(a, ">=", 0.0), compare(b, "==", _rounded(db, "FLOOR", b)))
        return case((pole, db.infinity), (real, call("POWER", a, b)))
    return _floored(db, op, a, fixed if fixed and math.isfinite(fixed) else call("NULLIF", b, 0.0))


def _floored(db: Dialect, op: str, a: Sql, b: Any) -> Sql:
    """`//` and `%`. Dekker's split of b makes the remainder exact, so that 1 // 0.1 is 9, as in NumPy."""
    spread = b * (2.0**27 + 1)
    high = spread - (spread - b)
    quotient = _rounded(db, "FLOOR", a / b)
    rest = a - quotient * high
    if high != b:
        rest -= quotient * (b - high)
    excess = _indicator(db, compare(rest / b, "<", 0.0))
    return quotient - excess if op == "//" else rest + excess * b
