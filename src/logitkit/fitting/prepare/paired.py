"""Make a problem ordinal (`order`) or conditional (`strata`)."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from logitkit.errors import DataError, OptionError
from logitkit.families.conditional import tally
from logitkit.fitting.prepare.problem import Problem
from logitkit.formula.levels import fold, listing, positions, spell

MAX_STATES = 25_000_000  # of one stratum's recursion; 400 MB


def ordered(problem: Problem, order: Any) -> Problem:
    """Labels of `order` that no row has are passed over, since their thresholds would coincide."""
    listed = not isinstance(order, str | bytes | Set | Mapping) and np.iterable(order)
    if not listed or not all(map(np.isscalar, order := list(order))):
        raise OptionError("`order` must list the outcome's labels from lowest to highest, such as [1, 2, 3].")
    if len(set(map(spell, order))) < len(order):
        raise OptionError(f"`order` repeats a label: {listing(order)}. Give each once.")
    if problem.errors in ("HC2", "HC3"):
        raise OptionError(f"{problem.errors} needs leverage, which an ordinal fit lacks. Use 'HC0' or 'HC1'.")
    classes, rows = problem.classes, problem.rows
    loosely = {fold(label): k for k, label in enumerate(order)}
    exact = zip(positions(classes, order), classes, strict=True)
    ranks = [k if k >= 0 else loosely.get(fold(label), -1) for k, label in exact]
    if -1 in ranks:
        row = int((rows.y == ranks.index(-1)).argmax())
        raise OptionError(
            f"The outcome {problem.outcome!r} is {listing([classes[rows.y[row]]])} in "
            f"{problem.place(row)}, but `order` has only {listing(order)}. Add the label, or correct it."
        )
    rising = np.argsort(ranks)
    rows = rows.changed(y=np.argsort(rising).astype(rows.y.dtype)[rows.y])
    return replace(
        problem, rows=rows, classes=tuple(classes[k] for k in rising), intercept=False, ordered=True
    )


def stratified(problem: Problem) -> Problem:
    strata, rows = problem.strata, problem.rows
    assert strata is not None
    if len(problem.classes) > 2:
        raise OptionError(
            f"`strata` needs two classes, but {problem.outcome!r} has {len(problem.classes)}: "
            f"{listing(problem.classes)}. Model one class against the rest."
        )
    sizes, fewer = tally(rows.y, strata)
    if not fewer.any():
        raise DataError(
            f"No stratum has both outcomes of {problem.outcome!r}, so there is nothing to compare. "
            "`strata` should name the matched set, which a case shares with its controls."
        )
    if (states := sizes * fewer).max() > MAX_STATES:
        worst = states.argmax()
        raise DataError(
            f"The stratum of {problem.place(int((strata == worst).argmax()))} has {sizes[worst]:,} rows, "
            f"{fewer[worst]:,} with the rarer outcome. The limit on their product is {MAX_STATES:,}. "
            "With strata this large, put them in the formula as a category instead."
        )
    if rows.groups is not None:
        cluster = np.zeros(len(sizes), rows.groups.dtype)
        cluster[strata] = rows.groups
        if (astray := cluster[strata] != rows.groups).any():
            raise DataError(
                f"The stratum of {problem.place(int(astray.argmax()))} lies in several clusters. "
                "Each stratum must lie within one: cluster by the strata, or by something coarser."
            )
    return replace(problem, intercept=False)
