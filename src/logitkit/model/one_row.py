"""Score one ordinary row in plain Python, since each call to NumPy costs as much as several variables.

A row that is in any way unusual raises one of `UNUSUAL`. The batch code then applies the rules.
"""

import math
from collections.abc import Callable, Mapping
from operator import mul
from typing import Any

import numpy as np

from logitkit.formula import Design
from logitkit.formula.design import Term
from logitkit.formula.levels import Levels
from logitkit.model.scalars import Reader, number_reader, raw_reader

UNUSUAL = (LookupError, TypeError, ValueError, ArithmeticError)

Entries = Callable[[Any], tuple[list[int], list[float]]]  # a row's places among the coefficients, and values


def row_scorer(
    design: Design | None, levels: Mapping[str, Levels], coef: np.ndarray, thresholds: np.ndarray | None
) -> Callable[[Any, float], Any]:
    """A function from a row and its offset to what `predict` gives for it."""
    entries = _by_position(len(coef) - 1) if design is None else _by_name(design, levels)
    coef = np.concatenate([coef, np.zeros_like(coef[:1])])  # place -1 is for baselines
    if coef.ndim == 2:

        def multinomial(row: Any, offset: float) -> np.ndarray:
            places, values = entries(row)
            with np.errstate(all="ignore"):
                z = np.dot(values, coef.take(places, 0)).tolist()
            top = max(z)
            _require_finite(sum(z))
            odds = [math.exp(score - top) for score in z]
            total = sum(odds)
            return np.array([each / total for each in odds])

        return multinomial
    at, cuts = coef.tolist().__getitem__, [0.0] if thresholds is None else thresholds.tolist()
    # As a product, the difference of two cumulative probabilities keeps its digits in the tails.
    spans = [1.0, *(-np.expm1(-np.diff(cuts))).tolist(), 1.0]

    def cumulative(row: Any, offset: float) -> Any:
        places, values = entries(row)
        z = sum(map(mul, values, map(at, places))) + offset
        _require_finite(z)
        if len(cuts) == 1:
            return _sigmoid(z - cuts[0])
        above = [1.0] + [_sigmoid(z - cut) for cut in cuts]
        below = [_sigmoid(cut - z) for cut in cuts] + [1.0]
        return np.array([a * b * span for a, b, span in zip(above, below, spans, strict=True)])

    return cumulative


def _sigmoid(z: float) -> float:
    small = math.exp(-abs(z))
    return (1.0 if z >= 0 else small) / (1.0 + small)


def _require_finite(z: float) -> None:
    if not math.isfinite(z):
        raise ArithmeticError


def _by_position(width: int) -> Entries:
    places, names = list(range(width + 1)), [f"x{i}" for i in range(width)]

    def entries(row: Any) -> tuple[list[int], list[float]]:
        if isinstance(row, np.ndarray):
            row = row.tolist()
        elif not isinstance(row, list | tuple):
            row = [row[name] for name in names]
        if len(row) != width:
            raise ValueError
        return places, [1.0, *map(float, row)]

    return entries


def _by_name(design: Design, levels: Mapping[str, Levels]) -> Entries:
    """Main effects of plain columns, which most terms are, take no call of their own."""
    names: list[str] = []
    numeric_places = [0]
    factors: list[tuple[str, dict[Any, int]]] = []
    others: list[tuple[Term, list[tuple[int, int, int]]]] = []
    slots: dict[str, int] = {}  # each variable of the other terms is worked out once
    for term in design.terms:
        label, first = term.variables[0], 1 + term.start
        node = design.variables[label].node.bare()
        if len(term.variables) > 1 or node.op != "column":
            others.append((term, _strides(design, term, slots)))
        elif label in levels:
            cut = term.reduced[0]
            place = {x: first + code - cut if code >= cut else -1 for x, code in levels[label].known.items()}
            factors.append((node.value, place))
        else:
            names.append(node.value)
            numeric_places.append(first)
    readers = [_variable_reader(design, label, levels.get(label)) for label in slots]
    ones = [1.0] * len(factors)

    def entries(row: Any) -> tuple[list[int], list[float]]:
        places = numeric_places + [place[row[name]] for name, place in factors]
        values = [1.0, *[float(row[name]) for name in names], *ones]
        if others:
            found = [read(row) for read in readers]
            for term, axes in others:
                start, scale, bases = 1 + term.start, 1.0, []
                for slot, stride, cut in axes:
                    x = found[slot]
                    if type(x) is float:
                        scale *= x
                    elif type(x) is list:
                        bases.append((x, stride))
                    elif x < cut:
                        scale *= 0.0  # keeps a NaN
                    else:
                        start += (x - cut) * stride
                at, by = [start], [scale]
                for basis, stride in bases:
                    at = [place + k * stride for place in at for k in range(len(basis))]
                    by = [value * x for value in by for x in basis]
                places += at
                values += by
        return places, values

    return entries


def _strides(design: Design, term: Term, slots: dict[str, int]) -> list[tuple[int, int, int]]:
    """For each variable: its slot, the step between its columns, and 1 if it has a baseline."""
    axes, stride = [], 1
    for label, _, reduced, width in reversed(design.axes(term)):
        axes.append((slots.setdefault(label, len(slots)), stride, int(reduced)))
        stride *= width
    return axes


def _variable_reader(design: Design, label: str, levels: Levels | None) -> Reader:
    """Gives a factor's code as an int, a number as a float, and a basis as a list."""
    node = design.variables[label].node
    if levels is None:
        return number_reader(node)
    read, known = raw_reader(node), levels.known
    return lambda row: known[read(row)]
