"""`logitkit.fit` and `logitkit.path`."""

import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from logitkit.engine import Penalty
from logitkit.errors import OptionError
from logitkit.fitting.distant import DistantFit, open_distant, prepare_distant, refuse_options
from logitkit.fitting.penalties.constraints import by_name
from logitkit.fitting.penalties.folds import check_splitting
from logitkit.fitting.penalties.grid import find_grid, given_grid
from logitkit.fitting.penalties.search import cross_validate
from logitkit.fitting.penalties.shrinkage import RULES, Shrinkage
from logitkit.fitting.prepare import Problem, is_formula, prepare
from logitkit.fitting.prepare.options import checked_choices, flag
from logitkit.fitting.results.fit import Fit
from logitkit.fitting.results.path import PenaltyPath
from logitkit.fitting.solving import solve_problem
from logitkit.model.files import files_named
from logitkit.sources import Source
from logitkit.tables.columns import is_dask

Bounds = Mapping[str, tuple[float | None, float | None]]


def fit(
    formula: Any = None,
    data: Any = None,
    *,
    X: Any = None,
    y: Any = None,
    event: Any = None,
    reference: Mapping[str, Any] | None = None,
    weights: Any = None,
    trials: Any = None,
    offset: Any = None,
    robust: str | None = None,
    cluster: Any = None,
    firth: bool = False,
    order: Any = None,
    strata: Any = None,
    penalty: float | str | None = None,
    l1_ratio: float = 0.0,
    standardize: bool = False,
    penalty_factors: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    cv: int | None = None,
    groups: Any = None,
    rule: str = "min",
    seed: int = 0,
    memory_limit: str | float | None = None,
) -> Fit:
    """Fit a logistic regression, as `fit("y ~ a + b", data)` or `fit(X, y)`.

    The data is a path, a dict of columns, or a pandas, Polars or Arrow table; X may also be an array or a
    sparse matrix. More than two labels make the model multinomial. A table's incomplete rows are dropped.

    Args:
        event: The label whose probability is modelled. By default the later of the two in sort order.
        reference: Baseline levels by column name, the outcome's too. By default the first level.
        weights: A column's name, or one number for each row. A weight of 3 counts as three such rows,
            but under `robust` or `cluster` it is a sampling weight, whose scale does not matter.
        trials: Likewise, each row's number of trials. The outcome then counts the successes.
        offset: Likewise, log-odds added with no coefficient. Prediction needs them too.
        robust: "HC0" to "HC3", for sandwich errors that take each row as one independent observation.
        cluster: A column's name or one label for each row, for sandwich errors times G/(G-1).
        firth: Firth's bias reduction, whose estimates are finite even under separation.
        order: The outcome's labels from lowest to highest, for proportional odds.
        strata: A column's name or one label for each row, for exact conditional logit.
        penalty: Adds `penalty * (l1_ratio * |b| + (1 - l1_ratio) / 2 * b**2)`, for each coefficient but
            the intercept, to the sum of the losses. "cv" chooses it by cross-validation. A penalised
            or bounded fit gives estimates only.
        l1_ratio: From 0 (ridge) to 1 (lasso).
        standardize: Penalise as if the columns had unit variance. Estimates stay in the data's units.
        penalty_factors: Multiples of the penalty by name, such as `{"age": 0}`.
        bounds: Limits on estimates by name, such as `{"debt": (0, None)}`.
        cv: For "cv", the number of folds. By default 5.
        groups: For "cv", a column's name or one label for each row. A group's rows share a fold.
        rule: For "cv", "min" takes the least held-out log loss, and "1se" the strongest penalty
            within one standard error of it.
        seed: For "cv", decides the folds.
        memory_limit: Such as "1GB". Files that would need more are streamed. By default the free memory.
    """
    formula_or_X, data_or_y = _inputs(formula, data, X, y)
    searching = isinstance(penalty, str)
    if searching and penalty != "cv":
        raise OptionError(f"`penalty` must be a number or 'cv', not {penalty!r}. `l1_ratio` sets its kind.")
    strength: Any = 0.0 if searching or penalty is None else penalty
    chosen = Penalty(strength, l1_ratio, flag("standardize", standardize))
    if not (isinstance(rule, str) and rule in RULES):
        raise OptionError(f"`rule` must be 'min' or '1se', not {rule!r}.")
    if searching:
        check_splitting(cv, seed)
    elif cv is not None or groups is not None or rule != "min":
        raise OptionError(
            "`cv`, `groups` and `rule` choose a penalty, so they need `penalty` to be 'cv'."
            + ("" if groups is None else " For clustered errors use `cluster`.")
        )
    choices = checked_choices(
        reference,
        robust,
        firth,
        penalty,
        bounds,
        event=event,
        weights=weights,
        trials=trials,
        offset=offset,
        cluster=cluster,
        strata=strata,
        groups=groups,
        order=order,
    )
    if penalty is None and (l1_ratio or penalty_factors):
        option = "l1_ratio" if l1_ratio else "penalty_factors"
        raise OptionError(f"`{option}` shapes a penalty, but there is none. Give `penalty` a number or 'cv'.")

    X, data = (None, data_or_y) if is_formula(formula_or_X) else (formula_or_X, formula_or_X)
    opened: AbstractContextManager[tuple[Problem, Source | None]]
    if distant := open_distant(data, memory_limit):
        refuse_options(**{"`penalty='cv'`": searching})
        opened = prepare_distant(formula_or_X, distant, choices)
    else:
        opened = nullcontext((prepare(formula_or_X, data_or_y, choices), None))
    with opened as (problem, source):
        chosen, search = by_name(chosen, problem, penalty_factors, bounds), None
        if searching:
            search = cross_validate(problem, chosen, find_grid(problem, chosen), cv, seed, brief=True)
            chosen = replace(chosen, strength=float(search.penalties[search.choice(rule)]))
        solution = solve_problem(problem, chosen, source)
        solution.warnings += search.warnings if search else []
        for warning in solution.warnings:
            warnings.warn(warning, stacklevel=2)
        files = files_named(X, getattr(distant, "path", data_or_y))
        shrinkage = Shrinkage(chosen, problem.names, solution, search, rule) if chosen.active else None
        if distant and source:
            return DistantFit(problem, solution, shrinkage, choices, files).settled(distant, source)
        return Fit(problem, solution, shrinkage, choices, files)


def path(
    formula: Any = None,
    data: Any = None,
    l1_ratio: float = 1.0,
    cv: int | None = None,
    *,
    X: Any = None,
    y: Any = None,
    penalties: Any = None,
    event: Any = None,
    reference: Mapping[str, Any] | None = None,
    weights: Any = None,
    trials: Any = None,
    offset: Any = None,
    standardize: bool = False,
    penalty_factors: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    groups: Any = None,
    seed: int = 0,
) -> PenaltyPath:
    """Fit along a grid of penalties, as `path("y ~ a + b", data)` or `path(X, y)`.

    Args:
        cv: The number of folds for the held-out log loss. By default none, or 5 if there are `groups`.
        penalties: The grid. By default 100 values found from the data, and more if cross-validation
            finds its least loss at an edge.

    The other options are those of `fit`.
    """
    formula_or_X, data_or_y = _inputs(formula, data, X, y)
    penalty = Penalty(0.0, l1_ratio, flag("standardize", standardize))
    check_splitting(cv, seed)
    grid = None if penalties is None else given_grid(penalties)
    choices = checked_choices(
        reference, event=event, weights=weights, trials=trials, offset=offset, groups=groups
    )
    refuse_options(**{"A path": is_dask(formula_or_X) or is_dask(data_or_y)})
    problem = prepare(formula_or_X, data_or_y, choices)
    penalty = by_name(penalty, problem, penalty_factors, bounds)
    grid = grid or find_grid(problem, penalty)
    search = cross_validate(problem, penalty, grid, cv, seed) if cv or groups is not None else None
    result = PenaltyPath(problem, penalty, grid.values, search)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    return result


def _inputs(formula: Any, data: Any, X: Any, y: Any) -> tuple[Any, Any]:
    """The first two arguments, under either pair of names."""
    if (formula is None) == (X is None) or (data is not None and (X is not None or y is not None)):
        raise OptionError("Give either a formula and its data, as ('y ~ a + b', data), or (X, y).")
    if y is not None and is_formula(formula):
        raise OptionError("A formula names its own outcome. Give it `data`, not `y`.")
    return X if formula is None else formula, y if data is None else data
