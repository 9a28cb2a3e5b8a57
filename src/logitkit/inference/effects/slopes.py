"""Exact derivatives of a formula's expressions, by the chain rule."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from logitkit.formula import Frame
from logitkit.formula.evaluate import evaluate, numbers
from logitkit.formula.operations import ARITHMETIC
from logitkit.formula.syntax import Node
from logitkit.formula.transforms import TRANSFORMS

# For each operation, its derivative in each input. Those not listed are steps, which are flat.
_PARTIALS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "negative": lambda x: (-1.0,),
    "log": lambda x: (1 / x,),
    "log2": lambda x: (1 / (x * np.log(2)),),
    "log10": lambda x: (1 / (x * np.log(10)),),
    "log1p": lambda x: (1 / (1 + x),),
    "exp": lambda x: (np.exp(x),),
    "expm1": lambda x: (np.exp(x),),
    "sqrt": lambda x: (0.5 / np.sqrt(x),),
    "abs": lambda x: (np.sign(x),),
    "sin": lambda x: (np.cos(x),),
    "cos": lambda x: (-np.sin(x),),
    "minimum": lambda x, y: (np.heaviside(y - x, 0.5), np.heaviside(x - y, 0.5)),
    "maximum": lambda x, y: (np.heaviside(x - y, 0.5), np.heaviside(y - x, 0.5)),
    "+": lambda x, y: (1.0, 1.0),
    "-": lambda x, y: (1.0, -1.0),
    "*": lambda x, y: (y, x),
    "/": lambda x, y: (1 / y, -x / y**2),
    "%": lambda x, y: (1.0, -(x // y)),
    "**": lambda x, y: (y * x ** (y - 1), np.where(x == 0, 0.0, x**y * np.log(x))),
}


def slope(node: Node, frame: Frame, name: str) -> np.ndarray | None:
    """The expression's derivative in the column `name`, shaped like its values. None if it is flat."""
    if node.op == "column":
        return np.ones(frame.rows) if node.value == name else None
    if node.op == "I":
        return slope(node.args[0], frame, name)
    if node.op not in _PARTIALS and node.op not in TRANSFORMS:
        return None
    inner = [slope(arg, frame, name) for arg in node.args]
    if all(d is None for d in inner):
        return None
    inputs = [np.asarray(numbers(evaluate(arg, frame), arg, frame), np.float64) for arg in node.args]
    with np.errstate(all="ignore"):
        if node.op in TRANSFORMS:
            return _chain([_transform_slope(node, inputs, i) for i in range(len(inputs))], inner)
        if len(inputs) == 1:
            return _chain(_PARTIALS[node.op](*inputs), inner)

        def fold(left: tuple[Any, Any], right: tuple[Any, Any]) -> tuple[Any, Any]:
            (x, dx), (y, dy) = left, right
            return ARITHMETIC[node.op](x, y), _chain(_PARTIALS[node.op](x, y), [dx, dy])

        return reduce(fold, zip(inputs, inner, strict=True))[1]


def _chain(partials: Any, inner: list[np.ndarray | None]) -> np.ndarray | None:
    parts = [np.where(d == 0, 0.0, p * d) for p, d in zip(partials, inner, strict=True) if d is not None]
    return reduce(np.add, parts) if parts else None


def _transform_slope(node: Node, inputs: list[np.ndarray], i: int) -> Any:
    state = node.value
    if "sd" in state:
        return 1 / state["sd"]
    if "knots" in state:
        from scipy.interpolate import BSpline

        knots = state["knots"]
        x = np.clip(inputs[0], knots[0], knots[-1]) if state["natural"] else inputs[0]
        return BSpline(knots, state["mix"], state["degree"])(x, nu=1).T
    values = np.ones((len(state["powers"]), len(inputs[0])))
    for k, (x, recurrence) in enumerate(zip(inputs, state["recurrences"], strict=True)):
        basis, slopes = [0.0, recurrence["first"]], [0.0, 0.0]
        for shift, back, norm in recurrence["steps"]:
            slopes.append((basis[-1] + (x - shift) * slopes[-1] - back * slopes[-2]) / norm)
            basis.append(((x - shift) * basis[-1] - back * basis[-2]) / norm)
        for row, powers in zip(values, state["powers"], strict=True):
            if k == i or powers[k]:
                row *= (slopes if k == i else basis)[powers[k] + 1]
    return values
