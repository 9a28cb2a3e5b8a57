"""Weighted sums of coefficients, given by their weights or as the difference between two settings."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula import Design, Frame
from logitkit.formula.frame import missing, not_finite
from logitkit.formula.levels import listing
from logitkit.inference.estimates import Estimates
from logitkit.inference.terms import Uses
from logitkit.tables import Factor, as_table


def term_weights(given: Mapping[str, Any], names: Sequence[str], intercept: bool) -> np.ndarray:
    """A weight for each row of the coefficients."""
    places = {"Intercept": 0} if intercept else {}
    places |= {name: j for j, name in enumerate(names, 1)}
    weights = np.zeros(len(names) + 1)
    for name, weight in given.items():
        if name not in places:
            raise OptionError(
                f"{name!r} is not a term of the model. The terms are {listing(list(places), 20)}. "
                "To compare a column's values, give two settings, as in contrast({'sex': 'M'}, {'sex': 'F'})."
            )
        if not (isinstance(weight, Real) and math.isfinite(weight)):
            raise OptionError(f"{name!r} needs a finite number, not {weight!r}.")
        weights[places[name]] = weight
    return weights


def combinations(at: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every setting of one value a column, where a column may have a list of them."""
    lists = {name: list(x) if np.iterable(x) and not isinstance(x, str) else [x] for name, x in at.items()}
    if empty := [name for name, values in lists.items() if not values]:
        raise OptionError(f"`at` gives {empty[0]!r} no value.")
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def difference(
    design: Design, width: int, first: Mapping[str, Any], second: Mapping[str, Any], at: Mapping[str, Any]
) -> np.ndarray:
    """The first setting's row of the matrix, less the second's."""
    for name, value in [*first.items(), *second.items(), *at.items()]:
        if name not in design.columns():
            raise OptionError(
                f"The model reads no column {name!r}. It reads {listing(design.columns(), 20)}."
            )
        if not isinstance(value, str | Real | np.bool_):
            raise OptionError(f"{name!r} needs one number or level, not {value!r}.")
    if odd := [name for name in (*first, *second) if name not in first or name not in second or name in at]:
        raise OptionError(f"Give {odd[0]!r} either in both settings, or in `at` alone.")
    uses = Uses(design)
    part, places = uses.part_with(uses.readers(key for key in first if first[key] != second[key]))
    if absent := [name for name in part.columns() if name not in first and name not in at]:
        raise OptionError(
            f"This contrast depends on {listing(absent)}, through an interaction. "
            f"Say where to take it, with at={{{absent[0]!r}: ...}}."
        )
    weights = np.zeros(width + 1)
    for sign, setting in ((1.0, {**first, **at}), (-1.0, {**second, **at})) if part.terms else ():
        frame = Frame.of(as_table({name: [value] for name, value in setting.items()}), part.columns())
        values = part.values(frame)
        for label, value in values.items():
            if (missing(value) if isinstance(value, Factor) else not_finite(value)) is not None:
                node, levels, _ = part.variables[label]
                where = ", ".join(f"{name} = {setting[name]!r}" for name in node.columns())
                mend = f" Choose from {listing(levels)}." if levels else ""
                raise OptionError(f"{label} has no value at {where}.{mend}")
        row = np.zeros(len(places))
        part.encode(values, 1).add_transposed(np.array([sign]), row)
        weights[places] += row
    return weights


def weighted_sum(
    estimates: Estimates, weights: np.ndarray, infinite: np.ndarray, dropped: np.ndarray
) -> tuple[float, float]:
    """The estimate and its variance. `weights` is shaped like the coefficients, for the columns as given."""
    if weights[dropped].any():
        return np.nan, np.nan
    centered = weights.copy()
    centered[1:] -= np.multiply.outer(estimates.center, weights[0])
    if estimates.determines(centered):
        return float(np.vdot(centered, estimates.coef)), estimates.variance(centered)
    signs = set(np.sign(weights * infinite).ravel().tolist()) - {0}
    return signs.pop() * np.inf if len(signs) == 1 else np.nan, np.nan
