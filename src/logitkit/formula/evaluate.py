"""Work out an expression on a frame."""

from functools import reduce
from typing import Any

import numpy as np

from logitkit.errors import DataError, FormulaError
from logitkit.formula.frame import Frame, not_finite
from logitkit.formula.levels import first_row, is_number, listing, positions
from logitkit.formula.operations import ARITHMETIC, TESTS
from logitkit.formula.syntax import Node
from logitkit.formula.transforms import TRANSFORMS
from logitkit.formula.values import Values
from logitkit.tables import Column, Factor, as_factor


def evaluate(node: Node, frame: Frame) -> Column:
    """The values of an expression whose transforms have learnt. Undefined results are NaN."""
    if node.op == "column":
        return frame.columns[node.value]
    with np.errstate(all="ignore"):
        return _evaluate(node, frame, learning=False)[1]


def train(label: str, node: Node, frame: Frame, learning: bool = True) -> tuple[Node, Column]:
    """The expression with what its transforms learn from these complete rows, and its checked values."""
    if node.op == "column":
        values = frame.columns[node.value]
    else:
        try:
            with np.errstate(all="ignore"):
                node, values = _evaluate(node, frame, learning)
        except FormulaError as error:
            raise FormulaError(f"In {label}: {error}") from None
    _require_finite(values, node, frame, label)
    return node, values


def numbers(values: Any, node: Node, frame: Frame) -> np.ndarray:
    """Values that have to be numbers. Categories pass if their levels are numbers."""
    if isinstance(values, str):
        raise FormulaError(f"the text {values!r} can only be compared with a text column, by == or !=.")
    if not isinstance(values, Factor):
        return values
    values = values.used()
    if words := [code for code, level in enumerate(values.levels) if not is_number(level)]:
        row, word = first_row(values, words)
        raise DataError(
            f"Column {next(node.columns())!r} must hold numbers, but {frame.place(row)} holds {word!r}. "
            "Correct it, or leave it empty if it is missing."
        )
    return np.array([*map(float, values.levels), np.nan]).take(values.codes)


def _evaluate(node: Node, frame: Frame, learning: bool) -> tuple[Node, Any]:
    op = node.op
    if op == "column":
        return node, frame.columns[node.value]
    if op == "constant":
        return node, node.value if isinstance(node.value, str) else np.full(frame.rows, float(node.value))
    args, inputs = zip(*[_evaluate(arg, frame, learning) for arg in node.args], strict=True)
    node = node._replace(args=args)
    if op == "I":
        return node, inputs[0]
    if any(isinstance(values, np.ndarray) and values.ndim > 1 for values in inputs):
        raise FormulaError("poly() and splines give several columns, so they must be the outermost call.")
    if op == "C":
        return node, as_factor(inputs[0])
    if op in ("==", "!=", "in") and (op == "in" or any(isinstance(x, str | Factor) for x in inputs)):
        return node, _match(node, inputs, frame, learning)
    floats = [np.asarray(numbers(x, arg, frame), np.float64) for x, arg in zip(inputs, args, strict=True)]
    if op in TRANSFORMS:
        if learning:
            for values, arg in zip(floats, args, strict=True):
                _require_finite(values, arg, frame, f"The input of {op}()")
            node = node._replace(value=TRANSFORMS[op].learn(*map(Values, floats), **node.value))
        return node, TRANSFORMS[op].apply(node.value, *floats)
    function = TESTS.get(op) or ARITHMETIC[op]
    result = function(*floats) if function.nin == 1 else reduce(function, floats)
    if op in TESTS or op == "**":  # these can turn NaN into an answer
        result = _unless(reduce(np.logical_or, map(np.isnan, floats)), result)
    return node, result


def _match(node: Node, inputs: tuple[Any, ...], frame: Frame, learning: bool) -> np.ndarray:
    """`==`, `!=` and `in`, by level."""
    columns = [as_factor(x) for x, arg in zip(inputs, node.args, strict=True) if arg.op != "constant"]
    if not columns:
        raise FormulaError("a comparison needs a column on one side.")
    factor = columns[0]
    unknown = factor.codes < 0
    if len(columns) == 2:
        other = columns[1]
        equal = np.array([*positions(other.levels, factor.levels), -1]).take(other.codes) == factor.codes
        unknown |= other.codes < 0
    else:
        wanted = node.value if node.op == "in" else [arg.value for arg in node.args if arg.op == "constant"]
        codes = positions(wanted, factor.levels)
        if learning and -1 in codes and isinstance(absent := wanted[codes.index(-1)], str):
            raise FormulaError(f"no row used holds {absent!r}. The values are {listing(factor.levels)}.")
        equal = np.isin(factor.codes, codes)
    return _unless(unknown, ~equal if node.op == "!=" else equal)


def _unless(unknown: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(unknown, np.nan, values) if unknown.any() else values


def _require_finite(values: Column, node: Node, frame: Frame, subject: str) -> None:
    if node.op == "C":
        bad = values.codes < 0 if isinstance(values, Factor) and values.codes.min() < 0 else None
    else:
        bad = None if isinstance(values, Factor) else not_finite(values)
    if bad is None:
        return
    row = int(bad.argmax())
    if node.op == "column":
        raise DataError(
            f"Column {node.value!r} holds infinity in {frame.place(row)}. Correct it, or mark it as missing."
        )
    inputs = {name: frame.columns[name] for name in node.columns()}
    held = [f"{name} is {x[row]:g}" for name, x in inputs.items() if not isinstance(x, Factor)]
    where = f", where {' and '.join(held)}" if held else ""
    raise DataError(
        f"{subject} is undefined or infinite in {frame.place(row)}{where}. "
        "Change the expression (log1p takes zeros), or leave such rows out."
    )
