"""From options that name variables to a penalty with one value for each column."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from logitkit.engine import Penalty
from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem
from logitkit.formula.levels import listing


def by_name(penalty: Penalty, problem: Problem, factors: Any, bounds: Any) -> Penalty:
    """`penalty` with the factors and bounds that the two mappings give."""
    width = problem.rows.X.shape[1]
    if factors is not None:
        values = np.ones(width)
        for name, columns, factor in _entries(problem, "penalty_factors", factors, "{'age': 0}"):
            if not (isinstance(factor, Real) and 0 <= float(factor) < math.inf):
                raise OptionError(
                    f"The penalty factor of {name!r} must be a finite number, zero or more, not {factor!r}."
                )
            values[columns] = factor
        penalty = replace(penalty, factors=values)
    if bounds is not None:
        lower, upper = np.full(width, -np.inf), np.full(width, np.inf)
        for name, columns, pair in _entries(problem, "bounds", bounds, "{'debt': (0, None)}"):
            lower[columns], upper[columns] = _interval(name, pair)
        penalty = replace(penalty, lower=lower, upper=upper)
    return penalty


def _interval(name: str, pair: Any) -> tuple[float, float]:
    ends = list(pair) if isinstance(pair, tuple | list | np.ndarray) else []
    if len(ends) == 2 and all(isinstance(end, Real | None) for end in ends):
        low = -math.inf if ends[0] is None else float(ends[0])
        high = math.inf if ends[1] is None else float(ends[1])
        if low > high:
            raise OptionError(
                f"The bounds of {name!r} are crossed: the lower, {low:g}, is above the upper, {high:g}."
            )
        if low < math.inf and high > -math.inf:  # which NaN fails too
            return low, high
    raise OptionError(
        f"The bounds of {name!r} must be (lower, upper), each a finite number or None, not {pair!r}."
    )


def _entries(problem: Problem, option: str, given: Any, example: str) -> Iterator[tuple[str, list[int], Any]]:
    """Each name with its columns and value. Broad names come first, so that narrower ones overrule them."""
    if not isinstance(given, Mapping):
        raise OptionError(f"`{option}` must map names to values, such as {example}, not {given!r}.")
    known = _columns_by_name(problem) if given else {}
    unspaced = {name.replace(" ", ""): columns for name, columns in known.items()}
    entries = []
    for key, value in given.items():
        name = str(key)
        if (columns := known.get(name) or unspaced.get(name.replace(" ", ""))) is None:
            raise _unknown(option, name, list(known))
        entries.append((name, columns, value))
    yield from sorted(entries, key=lambda entry: -len(entry[1]))


def _columns_by_name(problem: Problem) -> dict[str, list[int]]:
    """A table's column stands for the terms made from it alone, unless it is a term itself."""
    sources: dict[str, list[int]] = {}
    terms: dict[str, list[int]] = {}
    if design := problem.design:
        for term in design.terms:
            columns = list(range(term.start, term.stop))
            terms[":".join(term.variables)] = terms[":".join(reversed(term.variables))] = columns
            read = {name for label in term.variables for name in design.variables[label].node.columns()}
            if len(read) == 1:
                sources.setdefault(read.pop(), []).extend(columns)
    return sources | terms | {name: [j] for j, name in enumerate(problem.names)}


def _unknown(option: str, name: str, known: list[str]) -> OptionError:
    from difflib import get_close_matches

    if name == "Intercept":
        return OptionError(f"`{option}` names the intercept, which is always free. Leave it out.")
    close = get_close_matches(name, known[:5000], 1)
    mend = f"Did you mean {close[0]!r}?" if close else f"The names are: {listing(known) or 'none'}."
    return OptionError(f"`{option}` names {name!r}, which is not a term of the model. {mend}")
