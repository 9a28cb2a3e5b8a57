"""Deal rows into folds."""

from numbers import Integral
from typing import Any

import numpy as np

from logitkit.errors import OptionError
from logitkit.fitting.prepare import Problem

FOLDS = 5


def check_splitting(cv: Any, seed: Any) -> None:
    if cv is not None and not (isinstance(cv, Integral) and int(cv) >= 2):
        raise OptionError(f"`cv` must be a number of folds, 2 or more, not {cv!r}.")
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise OptionError(f"`seed` must be a whole number, zero or more, not {seed!r}.")


def deal(problem: Problem, count: int | None, seed: int) -> np.ndarray:
    """Each row's fold, or -1 if it has no weight. Classes are spread evenly, and groups stay whole."""
    rows = problem.rows
    used = np.arange(len(rows)) if rows.weights is None else np.flatnonzero(rows.weights)
    y = rows.y[used]
    y = np.ceil(3 * y).astype(np.intp) if y.dtype.kind == "f" else y  # shares of successes, in bands
    rarity = np.bincount(y).argsort(kind="stable").argsort()[y]
    if problem.groups is None:
        unit, strata = np.arange(len(used)), rarity
    else:  # a group goes by its rarest class, and then by its rough size
        _, unit, sizes = np.unique(problem.groups[used], return_inverse=True, return_counts=True)
        rarest = np.full(len(sizes), rarity.max())
        np.minimum.at(rarest, unit, rarity)
        strata = 64 * rarest - np.log2(sizes).astype(int)
    units, kind = len(strata), "row" if problem.groups is None else "group"
    count = count or max(min(FOLDS, units), 2)
    if count > units:
        raise OptionError(
            f"{count:,} folds need at least {count:,} {kind}s, but the data has {units:,}. "
            + ("Lower `cv`." if units > 1 else "Leave out `groups`.")
        )
    order = np.random.default_rng(seed).permutation(units)
    dealt = np.empty(units, np.int32)
    dealt[order[strata[order].argsort(kind="stable")]] = np.arange(units) % count
    folds = np.full(len(rows), -1, np.int32)
    folds[used] = dealt[unit]
    return folds
